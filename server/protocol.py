"""List and call tools over MCP. A result is one text content that holds a JSON document."""

import logging
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib.metadata import version
from typing import Any

import anyio
import msgspec
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from ..reconcile import TfpCasError, failure_document, quoted, suggestion
from .served_store import ServedStore
from .tool import Call, Tool

_INSTRUCTIONS = (
    "A store of Tokens for Progress Problems. Look at a diff before you publish: revisions are permanent. "
    "A Problem is identified by its slug, and one that a package leaves out is untouched. "
    "Share, list, archive or seal work only when its owner asks you to."
)

# A tool's result, and its refusal if it is one.
_Answer = tuple[types.CallToolResult, TfpCasError | None]


def mcp_server(
    served: ServedStore, tools: Iterable[Tool], call_of: Callable[[Any], Call], *, in_order: bool = False
) -> Server[Any]:
    """`call_of` takes the HTTP request, if there is one, and says who is calling.

    With `in_order`, one tool runs at a time.
    """
    by_name = {tool.name: tool for tool in tools}
    one_at_a_time = anyio.CapacityLimiter(1)

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.listing for tool in by_name.values()])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        tool = by_name.get(params.name)
        if tool is None:
            message = f"There is no tool {quoted(params.name)} here. {suggestion(params.name, by_name)}"
            raise MCPError(types.INVALID_PARAMS, message)
        call = call_of(context.request)
        work = partial(_answer, served, tool, call, params.arguments or {})
        if in_order:
            result, error = await anyio.to_thread.run_sync(work, limiter=one_at_a_time)
        else:
            result, error = await served.turns.run(call.registry.user, work, compiles=tool.compiles)
        if context.request:
            state = context.request.state
            state.tool, state.error, state.refusal = tool.name, error and error.code, error
        return result

    return Server(
        "tfp-cas",
        version=version("tfp-cas"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _answer(served: ServedStore, tool: Tool, call: Call, arguments: Mapping[str, Any]) -> _Answer:
    store = f"{call.base_url}/mcp" if call.site else call.registry.store_name
    try:
        with call.registry:
            report = tool.run(call, arguments)
        report.store = store
        return _result(report, is_error=False), None
    except TfpCasError as error:
        return _failure(served.without_path(error) if call.site else error, store), error
    except Exception:
        # The SDK would pass the exception's text on, and that may quote anything.
        logging.getLogger(__name__).exception("%s failed", tool.name)
        failure = TfpCasError("io_error", f"{tool.name} failed inside the server. Its log says why.")
        return _failure(failure, store), failure


def _failure(error: TfpCasError, store: str | None) -> types.CallToolResult:
    return _result(failure_document(error, store), is_error=True)


def _result(document: object, *, is_error: bool) -> types.CallToolResult:
    text = msgspec.json.encode(document).decode()
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)

"""List and call tools over MCP. A result is one text content that holds a JSON document."""

import logging
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import version
from typing import Any

import anyio
import msgspec
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from ..cas.errors import TfpCasError
from ..reconcile.model.findings import quoted, suggestion
from ..reconcile.model.reports import failure_document
from .served_store import ServedStore
from .tool import Call, Tool

# Each holds a whole package in memory, and they would only take turns at the interpreter.
_COMPILING_AT_ONCE = 2
_INSTRUCTIONS = (
    "A store of Tokens for Progress Problems. Look at a diff before you publish: revisions are permanent. "
    "A Problem is identified by its slug, and one that a package leaves out is untouched. "
    "Share, list, archive or seal work only when its owner asks you to."
)


def mcp_server(
    served: ServedStore, tools: Iterable[Tool], call_of: Callable[[Any], Call], *, in_order: bool = False
) -> Server[Any]:
    """`call_of` takes the HTTP request, if there is one, and says who is calling.

    With `in_order`, one tool runs at a time.
    """
    by_name = {tool.name: tool for tool in tools}
    limiter = anyio.CapacityLimiter(1 if in_order else _COMPILING_AT_ONCE)

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.listing for tool in by_name.values()])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        tool = by_name.get(params.name)
        if tool is None:
            message = f"There is no tool {quoted(params.name)} here. {suggestion(params.name, by_name)}"
            raise MCPError(types.INVALID_PARAMS, message)
        return await anyio.to_thread.run_sync(
            lambda: _answer(served, tool, call_of(context.request), params.arguments or {}),
            limiter=limiter if in_order or tool.compiles else None,
        )

    return Server(
        "tfp-cas",
        version=version("tfp-cas"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _answer(served: ServedStore, tool: Tool, call: Call, arguments: Mapping[str, Any]) -> types.CallToolResult:
    store = f"{call.base_url}/mcp" if call.site else call.registry.store_name
    try:
        with call.registry:
            report = tool.run(call, arguments)
        report.store = store
        return _result(report, is_error=False)
    except TfpCasError as error:
        return _failure(served.without_path(error) if call.site else error, store)
    except Exception:
        # The SDK would pass the exception's text on, and that may quote anything.
        logging.getLogger(__name__).exception("%s failed", tool.name)
        return _failure(TfpCasError("io_error", f"{tool.name} failed inside the server. Its log says why."), store)


def _failure(error: TfpCasError, store: str | None) -> types.CallToolResult:
    return _result(failure_document(error, store), is_error=True)


def _result(document: object, *, is_error: bool) -> types.CallToolResult:
    text = msgspec.json.encode(document).decode()
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)

"""The MCP SDK's client, for code that is not asynchronous. Any thread may call it."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, ExitStack
from importlib.metadata import version
from typing import Any, TypeVar
from urllib.parse import urlsplit

import anyio
import httpx2
from anyio.abc import TaskStatus
from anyio.from_thread import start_blocking_portal
from mcp import types
from mcp.client.session import ClientSession
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from ...cas.errors import TfpCasError, usage_error
from .retrying import Transient
from .transport import BadResponse, fault_in, http_client, network_fault, require_mcp_answer

_CALL_SECONDS, _PUT_SECONDS = 180, 300
# The SDK's own limit of 1 MiB is less than the plan of one shard, which a validation repeats.
_EVENT_MAX_BYTES = 512 << 20
_TOOL_PAGES_MAX = 100

T = TypeVar("T")

# The SDK logs a traceback for each failure that it also raises. With no handler, Python would print them.
logging.getLogger("mcp.client").addHandler(logging.NullHandler())


class McpClient:
    """Every method raises Transient where trying again may help, and TfpCasError where it will not."""

    def __init__(self, url: str, token: Callable[[], str]) -> None:
        self._url, self._token = url, token
        self._session: ClientSession | None = None
        self._connecting = anyio.Lock()
        self._end_session: Callable[[], object] = lambda: None
        self._tools: set[str] = set()
        # By scheme: a server that is called on loopback may still give upload URLs at its public address.
        self._upload_clients: dict[str, httpx2.AsyncClient] = {}
        self._stack = ExitStack()
        self._portal = self._stack.enter_context(start_blocking_portal())

    def close(self) -> None:
        """Calls that other threads are waiting for are cancelled."""
        with self._stack:
            for client in list(self._upload_clients.values()):
                self._portal.call(client.aclose)
            self._portal.call(self._portal.stop, True)

    def tools(self) -> set[str]:
        """The name of each tool that the server lists."""
        self._run(self._connected, _CALL_SECONDS)
        return self._tools

    def call(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        async def send() -> types.CallToolResult:
            session = await self._connected()
            try:
                return await session.call_tool(tool, arguments)
            except SessionNotFoundError:
                if session is self._session:
                    self._session = None
                raise

        return self._run(send, _CALL_SECONDS)

    def put(self, url: str, archive: bytes) -> None:
        """Send a ZIP to a signed URL. The token does not go with it."""

        async def send() -> None:
            if (scheme := urlsplit(url).scheme) not in self._upload_clients:
                self._upload_clients[scheme] = http_client(scheme)
            headers = {"Content-Type": "application/zip"}
            response = await self._upload_clients[scheme].put(url, content=archive, headers=headers)
            if not response.is_success:
                fault = await fault_in(response)
                # A body spoiled on the way, or a URL that a restart has ended: a new request cures either.
                if isinstance(fault, TfpCasError) and response.status_code in (400, 403):
                    raise Transient(fault.message)
                raise fault

        self._run(send, _PUT_SECONDS)

    def _run(self, action: Callable[[], Awaitable[T]], seconds: float) -> T:
        async def within_deadline() -> T:
            with anyio.fail_after(seconds):
                return await action()

        try:
            return self._portal.call(within_deadline)
        except TimeoutError:
            raise Transient(f"The server gave no answer in {seconds} s.") from None
        except httpx2.InvalidURL as error:
            raise usage_error(f"That is not a server's URL: {error}") from None
        except httpx2.RequestError as error:
            raise network_fault(error) from None
        except MCPError as error:
            raise self._fault_of(error) from None
        except (ValueError, RuntimeError) as error:
            # The SDK raises these for an answer of the wrong shape, or in a version of MCP that it does not speak.
            raise Transient(f"The answer could not be read ({str(error)[:200]}).") from None

    def _fault_of(self, error: MCPError) -> Transient | TfpCasError:
        if isinstance(error.__cause__, httpx2.RequestError):
            return network_fault(error.__cause__)
        if isinstance(error, SessionNotFoundError):
            return Transient("The server has ended the session.")
        if isinstance(error, ConnectionClosedError) or error.code == types.PARSE_ERROR:
            return Transient("The answer was cut short, or could not be read.")
        if error.code == types.INTERNAL_ERROR:
            return Transient(f"The server failed ({error.message[:300]}).")
        return TfpCasError("io_error", f"{self._url} refused a call: {error.message[:300]}")

    async def _connected(self) -> ClientSession:
        async with self._connecting:
            if self._session is None:
                self._end_session()
                client = http_client(urlsplit(self._url).scheme)
                session = await self._start_session(client)
                await session.initialize()
                self._tools = await _listed_tools(session)
                self._session = session
            return self._session

    async def _start_session(self, client: httpx2.AsyncClient) -> ClientSession:
        """The SDK's session must be entered and left by one task, so a task of its own holds it open."""

        async def authorize(request: httpx2.Request) -> None:
            try:
                request.headers["Authorization"] = f"Bearer {await anyio.to_thread.run_sync(self._token)}"
            except TfpCasError as error:
                raise BadResponse(error) from None

        client.event_hooks["request"].append(authorize)
        client.event_hooks["response"].append(require_mcp_answer)
        transport = streamable_http_client(
            self._url, http_client=client, max_sse_event_size=_EVENT_MAX_BYTES, keep_open_on_network_error=True
        )
        about = types.Implementation(name="tfp-cas", version=version("tfp-cas"))

        async def hold(task_status: TaskStatus[ClientSession]) -> None:
            async with AsyncExitStack() as stack:
                await stack.enter_async_context(client)
                reading, writing = await stack.enter_async_context(transport)
                task_status.started(await stack.enter_async_context(ClientSession(reading, writing, client_info=about)))
                await anyio.sleep_forever()

        held, session = await anyio.to_thread.run_sync(self._portal.start_task, hold)
        self._end_session = held.cancel
        assert isinstance(session, ClientSession)
        return session


async def _listed_tools(session: ClientSession) -> set[str]:
    tools: set[str] = set()
    params = None
    for _ in range(_TOOL_PAGES_MAX):
        page = await session.list_tools(params=params)
        tools |= {tool.name for tool in page.tools}
        if page.next_cursor is None:
            break
        params = types.PaginatedRequestParams(cursor=page.next_cursor)
    return tools

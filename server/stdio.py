"""Serve one client on stdin and stdout. It started this process, so it may read what this process may."""

import json
from collections import Counter
from collections.abc import AsyncIterable, Awaitable, Callable
from functools import partial

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from pydantic import ValidationError

from .all_tools import STDIO_TOOLS
from .protocol import mcp_server
from .served_store import ServedStore
from .tool import Call

Incoming = SessionMessage | Exception


def serve_stdio(served: ServedStore, user: str) -> None:
    """Until stdin ends and every request has been answered. Tools run in the order in which they were called."""

    async def run() -> None:
        server = mcp_server(served, STDIO_TOOLS, lambda _: Call(served.open(user), served.kept), in_order=True)
        to_server, requests = anyio.create_memory_object_stream[Incoming]()
        answers, from_server = anyio.create_memory_object_stream[SessionMessage]()
        async with stdio_server() as (stdin, stdout), stdout, anyio.create_task_group() as tasks:
            relay = _Relay(stdout.send)
            tasks.start_soon(relay.pass_requests, stdin, to_server)
            tasks.start_soon(relay.pass_answers, from_server)
            async with answers:
                await server.run(requests, answers, server.create_initialization_options())

    anyio.run(run)


class _Relay:
    """The SDK drops the calls in hand when its input ends. So this holds back the end until they are answered."""

    def __init__(self, write: Callable[[SessionMessage], Awaitable[None]]) -> None:
        self._write = write
        self._unanswered: Counter[types.RequestId | None] = Counter()
        self._answered = anyio.Condition()

    async def pass_requests(self, stdin: AsyncIterable[Incoming], server: ObjectSendStream[Incoming]) -> None:
        async with server:
            async for item in stdin:
                if isinstance(item, SessionMessage) and isinstance(item.message, types.JSONRPCRequest):
                    self._unanswered[item.message.id] += 1
                    # A request that the client cancels gets no answer.
                    item.metadata = ServerMessageMetadata(on_request_unanswered=partial(self._end, item.message.id))
                elif isinstance(item, ValidationError) and _is_not_json(item.errors()[0]["input"]):
                    error = types.ErrorData(code=types.PARSE_ERROR, message="This line is not JSON.")
                    await self._write(SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=None, error=error)))
                await server.send(item)
            async with self._answered:
                await self._answered.wait_for(lambda: not self._unanswered)

    async def pass_answers(self, server: ObjectReceiveStream[SessionMessage]) -> None:
        async with server:
            async for item in server:
                await self._write(item)
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    await self._end(item.message.id)

    async def _end(self, request_id: types.RequestId | None) -> None:
        async with self._answered:
            self._unanswered -= Counter([request_id])
            self._answered.notify_all()


def _is_not_json(line: object) -> bool:
    """JSON-RPC owes such a line a parse error. The SDK answers every other malformed request, but not this one."""
    try:
        if isinstance(line, str) and line.strip():
            json.loads(line)
    except (ValueError, RecursionError) as error:
        return isinstance(error, json.JSONDecodeError)
    return False

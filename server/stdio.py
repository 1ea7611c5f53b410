"""Serve one client on stdin and stdout. It started this process, so it may read what this process may."""

import anyio
from mcp.server.stdio import stdio_server

from . import folder_tools, store_tools
from .protocol import mcp_server
from .served_store import ServedStore
from .tool import Call
from .transfer_tools import toolkit_tools


def serve_stdio(served: ServedStore, user: str) -> None:
    async def run() -> None:
        tools = [*folder_tools.tools, *store_tools.tools, *toolkit_tools]
        server = mcp_server(served, tools, lambda _: Call(served.open(user), served.kept))
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(run)

"""Which tools each transport offers. Over HTTP no tool takes a path, and over stdio none hands out an upload URL."""

from . import (
    folder_tools,
    history_tools,
    proposal_tools,
    solving_tools,
    store_tools,
    transfer_tools,
    upload_tools,
    user_tools,
)

_ON_BOTH = [
    *upload_tools.tools,
    *store_tools.tools,
    *history_tools.tools,
    *solving_tools.tools,
    *proposal_tools.tools,
    *user_tools.tools,
    *transfer_tools.toolkit_tools,
]
HTTP_TOOLS = [*transfer_tools.request_tools, *solving_tools.artifact_tools, *_ON_BOTH]
STDIO_TOOLS = [*folder_tools.tools, *_ON_BOTH]

"""One line of JSON on stderr for each HTTP request. It has no query, header or body, which is where secrets travel."""

import json
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..reconcile import format_time
from .health import HEALTH_PATH

_PATH_MAX_CHARACTERS = 200


class RequestLog:
    """The app says who called, and which tool with what outcome, in the request's `grant`, `tool` and `error` state."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        state, began, status = scope.setdefault("state", {}), time.monotonic(), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting_status)
        finally:
            line = {
                "at": format_time(datetime.now(UTC)),
                "method": scope["method"],
                "path": scope["path"][:_PATH_MAX_CHARACTERS],
                "status": status,
                "ms": round((time.monotonic() - began) * 1000),
                "user": getattr(state.get("grant"), "user", None),
                "tool": state.get("tool"),
                "error": state.get("error"),
            }
            # A log that cannot be written must not stop the server.
            with suppress(OSError):
                if (scope["path"], status) != (HEALTH_PATH, 200):
                    print(json.dumps({key: each for key, each in line.items() if each is not None}), file=sys.stderr)

"""The secret path to which a browser's session cookie is confined, where other servers may share our host's name.

A browser sends a cookie to every port of its host, so a cookie for `/` would reach any program that listens on this
machine. No such program can guess the path. `static/secret_path.js` takes a browser there from a plain address.
"""

import re
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from ...reconcile import is_loopback

DIGITS = 32
_AT_THE_START = re.compile(f"(/~[0-9a-f]{{{DIGITS}}})(/.*)", re.DOTALL)


def without_secret_path(app: ASGIApp) -> ASGIApp:
    """`app` sees only plain paths, so it logs no secret one."""

    async def stripped(scope: Scope, receive: Receive, send: Send) -> None:
        if found := _AT_THE_START.fullmatch(scope.get("path", "")):
            scope = {**scope, "secret_path": found[1], "path": found[2]}
        await app(scope, receive, send)

    return stripped


def secret_path_of(request: Request) -> str:
    """The one that this request came by. It is empty for a plain address."""
    return str(request.scope.get("secret_path", ""))


def needs_secret_path(request: Request, public_url: str | None) -> bool:
    """Whether a session that this request begins needs one. A script goes only where it is told, so it needs none."""
    origin = urlsplit(request.headers.get("origin") or public_url or "")
    has_own_name = origin.scheme == "https" and not is_loopback(origin.hostname or "")
    return not (has_own_name or _is_script(request))


def asks_for_html(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def _is_script(request: Request) -> bool:
    """Only a client that names itself, and shows no sign of being a browser."""
    agent = request.headers.get("user-agent", "")
    return bool(agent) and not ("Mozilla" in agent or "sec-fetch-site" in request.headers or asks_for_html(request))

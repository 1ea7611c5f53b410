"""The pages of `browse`, which answer only on this machine."""

from hmac import compare_digest

from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ...reconcile import Registry
from ..turns import Turns
from .app import pages_app
from .cross_site import protective_headers
from .entrance import LocalEntrance
from .routing import SIGN_IN_PATH

HOST = "127.0.0.1"
_NOT_THE_LINK = "Open the link that `tfp-cas browse` printed in your terminal. Each run has a new address."


def local_pages(registry: Registry) -> tuple[ASGIApp, str]:
    """The application, and the path of the one-time link that lets a browser in."""
    entrance = LocalEntrance(registry)
    # Another site could point its own name at this address.
    app = TrustedHostMiddleware(
        _only_under(entrance.root, pages_app(entrance, Turns())), allowed_hosts=[HOST, "localhost"], www_redirect=False
    )
    return app, f"{entrance.root}{SIGN_IN_PATH}?code={entrance.code}"


def _only_under(root: str, pages: ASGIApp) -> ASGIApp:
    """Each page holds `root` in its links, so only a request that already has it gets one."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if compare_digest(path[: len(root)].encode(), root.encode()):
            await pages({**scope, "path": path[len(root) :] or "/"}, receive, send)
        elif scope["type"] == "http":
            await PlainTextResponse(_NOT_THE_LINK, 404, protective_headers())(scope, receive, send)

    return app

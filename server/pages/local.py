"""The pages of `browse`, which answer only on this machine."""

from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp

from ...reconcile import Registry
from .app import pages_app
from .entrance import LocalEntrance
from .routing import SIGN_IN_PATH

HOST = "127.0.0.1"


def local_pages(registry: Registry) -> tuple[ASGIApp, str]:
    """The application, and the path of the one-time link that lets a browser in."""
    entrance = LocalEntrance(registry)
    # Another site could point its own name at this address.
    app = TrustedHostMiddleware(pages_app(entrance), allowed_hosts=[HOST, "localhost"], www_redirect=False)
    return app, f"{SIGN_IN_PATH}?code={entrance.code}"

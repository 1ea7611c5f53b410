"""Serve MCP's streamable HTTP transport at /mcp."""

import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import uvicorn
from starlette.requests import Request
from starlette.types import ASGIApp

from ..cas.errors import TfpCasError
from ..reconcile.remote.addresses import is_loopback
from . import store_tools, upload_tools
from .guard import Guard
from .protocol import mcp_server
from .served_store import ServedStore
from .site import Site, in_url
from .tool import Call
from .transfer_tools import request_tools, toolkit_tools
from .transfers import transfer_routes

_REQUEST_MAX_BYTES = 4 << 20
_SHUTDOWN_SECONDS = 10


class Listener:
    """Binds at once, so that a port in use is reported before a store is made."""

    def __init__(self, host: str, port: int) -> None:
        try:
            self._socket = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            message = f"Cannot listen on {in_url(host)}:{port}: {error.strerror}. Choose another --port or --host."
            raise TfpCasError("io_error", message) from None
        # Accepted connections inherit this. Without it, each small answer waits for a delayed acknowledgement.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.is_loopback = is_loopback(host)
        self.url = f"http://{in_url(host)}:{self._socket.getsockname()[1]}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def run(self, served: ServedStore, site: Site, on_ready: Callable[[], None]) -> None:
        """Until SIGINT or SIGTERM, after which the calls in hand are finished."""
        # An access log would hold signed URLs.
        config = uvicorn.Config(
            _application(served, site),
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        # uvicorn raises the signal again once it has stopped. To a server, that is the usual end.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            on_ready()
            sys.stdout.flush()
            uvicorn.Server(config).run([self._socket])


def _application(served: ServedStore, site: Site) -> ASGIApp:
    def call_of(request: Request) -> Call:
        grant = request.state.grant
        base_url = site.public_url or f"http://{request.headers['host']}"
        return Call(served.open(grant.user, grant.abilities), served.kept, site, base_url)

    app = mcp_server(
        served, [*request_tools, *upload_tools.tools, *store_tools.tools, *toolkit_tools], call_of
    ).streamable_http_app(
        json_response=True,
        stateless_http=True,
        max_request_body_size=_REQUEST_MAX_BYTES,
        transport_security=site.security,
        custom_starlette_routes=transfer_routes(served, site),
    )
    # Behind a TLS proxy, a redirect from /mcp/ would lead the client and its token to plain HTTP.
    app.router.redirect_slashes = False
    return Guard(app, served, site)

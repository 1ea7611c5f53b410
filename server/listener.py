"""Listen on a port, and serve an application there until told to stop."""

import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import uvicorn
from starlette.types import ASGIApp

from ..reconcile import TfpCasError, is_loopback
from .site import in_url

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

    def run(self, app: ASGIApp, on_ready: Callable[[], None]) -> None:
        """Until SIGINT or SIGTERM, after which the calls in hand are finished."""
        # uvicorn's access log would hold signed URLs.
        config = uvicorn.Config(
            app,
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

"""What every HTTP request passes first: its Host, its Origin and, unless its URL is signed, its token."""

import anyio
import msgspec
from mcp.server.transport_security import TransportSecurityMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ..cas.errors import TfpCasError
from ..reconcile.model.reports import failure_document
from ..reconcile.model.token_records import Grant
from .served_store import ServedStore
from .site import Site

# Their routes check a signature instead.
_SIGNED_PATHS = ("/uploads/", "/toolkit/")
_FOREIGN = "This server does not answer to that {}. Use its own address, or start it with --public-url."
_NO_TOKEN = "The token is missing, wrong or revoked. The store's operator can run `tfp-cas user token NAME`."


class Guard:
    def __init__(self, app: ASGIApp, served: ServedStore, site: Site) -> None:
        self._app, self._served = app, served
        self._security = TransportSecurityMiddleware(site.security)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") == "/mcp/":
            scope["path"] = "/mcp"
        refused = await self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send)

    async def _refusal(self, request: Request) -> Response | None:
        if foreign := await self._security.validate_request(request):
            header = "Host" if foreign.status_code == 421 else "Origin"
            return refusal(foreign.status_code, TfpCasError("forbidden", _FOREIGN.format(header)))
        if request.scope["path"].startswith(_SIGNED_PATHS):
            return None
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        try:
            grant = await anyio.to_thread.run_sync(self._grant, token.strip()) if scheme.lower() == "bearer" else None
        except TfpCasError as error:
            return refusal(503, self._served.without_path(error))
        if grant is None:
            response = refusal(401, TfpCasError("forbidden", _NO_TOKEN))
            response.headers["WWW-Authenticate"] = 'Bearer realm="tfp-cas"'
            return response
        request.state.grant = grant
        return None

    def _grant(self, token: str) -> Grant | None:
        with self._served.open() as registry:
            return registry.authenticate(token)


def refusal(status: int, error: TfpCasError) -> Response:
    return Response(msgspec.json.encode(failure_document(error, None)), status, media_type="application/json")

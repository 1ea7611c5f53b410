"""What every HTTP request passes first: its Host, its Origin and its token."""

import anyio
import msgspec
from mcp.server.transport_security import TransportSecurityMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ..reconcile import SCOPES, TfpCasError, failure_document
from .health import HEALTH_PATH
from .served_store import ServedStore
from .site import RESOURCE_METADATA_PATH, Site

# Every other route checks a signature or a cookie, or is open to all.
_TOKEN_PATHS = ("/mcp", "/api/", "/remote/")
_FOREIGN = "This server does not answer to that {}. Use its own address, or start it with --public-url."
_NO_TOKEN = (
    "The token is missing, expired, wrong or revoked. Run `tfp-cas login URL`, "
    "or ask the store's operator to run `tfp-cas user token NAME`."
)


class Guard:
    """Sets each request's `grant` state: what its bearer token allows, or None."""

    def __init__(self, app: ASGIApp, served: ServedStore, site: Site) -> None:
        self._app, self._served, self._site = app, served, site
        self._security = TransportSecurityMiddleware(site.security)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") == "/mcp/":
            scope["path"] = "/mcp"
        # A load balancer asks for the health of a server by its IP address.
        is_guarded = scope["type"] == "http" and scope["path"] != HEALTH_PATH
        refused = await self._refusal(Request(scope)) if is_guarded else None
        await (refused or self._app)(scope, receive, send)

    async def _refusal(self, request: Request) -> Response | None:
        if foreign := await self._security.validate_request(request):
            header = "Host" if foreign.status_code == 421 else "Origin"
            return refusal(foreign.status_code, TfpCasError("forbidden", _FOREIGN.format(header)))
        request.state.grant = None
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            resource = f"{self._site.base_url(request)}/mcp"
            try:
                request.state.grant = await anyio.to_thread.run_sync(
                    self._served.ask, lambda registry: registry.authenticate(token.strip(), resource=resource)
                )
            except TfpCasError as error:
                return refusal(503, self._served.without_path(error))
        if request.state.grant is None and request.scope["path"].startswith(_TOKEN_PATHS):
            return token_needed(self._site, request)
        return None


def token_needed(site: Site, request: Request) -> Response:
    """A 401, with the header that tells an OAuth client where to sign in."""
    terms = {
        "realm": "tfp-cas",
        "resource_metadata": f"{site.base_url(request)}{RESOURCE_METADATA_PATH}/mcp",
        "scope": " ".join(SCOPES),
    }
    if "authorization" in request.headers:
        terms["error"] = "invalid_token"
    response = refusal(401, TfpCasError("forbidden", _NO_TOKEN))
    response.headers["WWW-Authenticate"] = "Bearer " + ", ".join(f'{key}="{value}"' for key, value in terms.items())
    return response


def refusal(status: int, error: TfpCasError) -> Response:
    return Response(msgspec.json.encode(failure_document(error, None)), status, media_type="application/json")

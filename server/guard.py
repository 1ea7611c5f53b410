"""What every HTTP request passes first: its Host, its Origin and its token."""

from collections.abc import Iterable

import anyio
import msgspec
from mcp.server.transport_security import TransportSecurityMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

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
        if not is_guarded:
            await self._app(scope, receive, send)
            return
        request, challenge = Request(scope), None

        async def send_or_challenge(message: Message) -> None:
            nonlocal challenge
            if message["type"] == "http.response.start" and (challenge := await self._scope_challenge(request)):
                await challenge(scope, receive, send)
            if not challenge:
                await send(message)

        await (await self._refusal(request) or self._app)(scope, receive, send_or_challenge)

    async def _refusal(self, request: Request) -> Response | None:
        if foreign := await self._security.validate_request(request):
            header = "Host" if foreign.status_code == 421 else "Origin"
            return refusal(foreign.status_code, TfpCasError("forbidden", _FOREIGN.format(header)))
        request.state.grant = None
        if token := _bearer_token(request):
            resource = f"{self._site.base_url(request)}/mcp"
            try:
                request.state.grant = await anyio.to_thread.run_sync(
                    self._served.ask, lambda registry: registry.authenticate(token, resource=resource)
                )
            except TfpCasError as error:
                return refusal(503, self._served.without_path(error))
        if request.state.grant is None and request.scope["path"].startswith(_TOKEN_PATHS):
            return _token_needed(self._site, request)
        return None

    async def _scope_challenge(self, request: Request) -> Response | None:
        """The 403 that has an OAuth client ask its user for a wider scope (RFC 6750, section 3.1).

        A token from `user token` cannot be widened, so its client is better served by the tool's own refusal.
        """
        error = getattr(request.state, "refusal", None)
        if error is None or error.code != "forbidden":
            return None
        token = _bearer_token(request)
        wider = await anyio.to_thread.run_sync(self._served.ask, lambda registry: registry.wider_scope(token, error))
        if wider is None:
            return None
        return _with_challenge(refusal(403, error), self._site, request, wider, "insufficient_scope")


def _token_needed(site: Site, request: Request) -> Response:
    """A 401, with the header that tells an OAuth client where to sign in."""
    error = "invalid_token" if _bearer_token(request) else None
    return _with_challenge(refusal(401, TfpCasError("forbidden", _NO_TOKEN)), site, request, SCOPES, error)


def _bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _with_challenge(
    response: Response, site: Site, request: Request, scope: Iterable[str], error: str | None
) -> Response:
    terms = {
        "realm": "tfp-cas",
        "resource_metadata": f"{site.base_url(request)}{RESOURCE_METADATA_PATH}/mcp",
        "scope": " ".join(scope),
    }
    if error:
        terms["error"] = error
    response.headers["WWW-Authenticate"] = "Bearer " + ", ".join(f'{key}="{value}"' for key, value in terms.items())
    return response


def refusal(status: int, error: TfpCasError) -> Response:
    return Response(msgspec.json.encode(failure_document(error, None)), status, media_type="application/json")

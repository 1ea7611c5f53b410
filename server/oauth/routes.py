"""OAuth's endpoints: discovery (RFC 9728 and 8414), registration (7591), authorization, tokens and revocation (7009).

The SDK's own routes are made for one fixed address. A server on loopback has several, so these pass on to its handlers.
"""

from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl, urlsplit

from mcp.server.auth import routes as sdk
from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.metadata import MetadataHandler, ProtectedResourceMetadataHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.provider import construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.transport_security import RequestBodyLimitMiddleware
from mcp.shared.auth import ProtectedResourceMetadata
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, request_response

from ...reconcile import SCOPES, TfpCasError
from ..served_store import ServedStore
from ..site import RESOURCE_METADATA_PATH, Site
from .clients import is_local
from .consent import CONSENT_PATH
from .parameters import Parameters
from .provider import Provider

_BODY_MAX_BYTES = 16 << 10
_REPEATED = "A parameter is given more than once."

Handler = Callable[[Provider, Request], Awaitable[Response]]


def oauth_routes(served: ServedStore, site: Site) -> list[Route]:
    def route(path: str, handler: Handler, *methods: str) -> Route:
        async def endpoint(request: Request) -> Response:
            issuer = site.base_url(request)
            if not (issuer.startswith("https://") or is_local(issuer)):
                return _error(403, "invalid_request", "OAuth needs https://. Start the server with --public-url.")
            try:
                uses_basic = request.headers.get("authorization", "").startswith("Basic ")
                return await handler(Provider(served, site, issuer, uses_basic=uses_basic), request)
            except TfpCasError as error:
                return _error(503, "temporarily_unavailable", served.without_path(error).message)

        return Route(path, RequestBodyLimitMiddleware(request_response(endpoint), _BODY_MAX_BYTES), methods=methods)

    # A client puts the path of the server's URL after a well-known name.
    return [
        route(RESOURCE_METADATA_PATH + "{path:path}", _resource_metadata, "GET"),
        route("/.well-known/oauth-authorization-server{path:path}", _server_metadata, "GET"),
        route(sdk.REGISTRATION_PATH, _register, "POST"),
        route(sdk.AUTHORIZATION_PATH, _authorize, "GET", "POST"),
        route(sdk.TOKEN_PATH, _token, "POST"),
        route(sdk.REVOCATION_PATH, _revoke, "POST"),
    ]


async def _resource_metadata(provider: Provider, request: Request) -> Response:
    document = {"resource": provider.resource, "authorization_servers": [provider.issuer], "scopes_supported": SCOPES}
    metadata = ProtectedResourceMetadata.model_validate(document | {"resource_name": "tfp-cas"})
    return await ProtectedResourceMetadataHandler(metadata).handle(request)


async def _server_metadata(provider: Provider, request: Request) -> Response:
    # The settings keep a slash from being added to the issuer, which clients compare letter by letter.
    issuer = AuthSettings.model_validate({"issuer_url": provider.issuer, "resource_server_url": None}).issuer_url
    registration = ClientRegistrationOptions(enabled=True, valid_scopes=list(SCOPES))
    metadata = sdk.build_metadata(issuer, None, registration, RevocationOptions(enabled=True))
    metadata.authorization_response_iss_parameter_supported = True
    # Left out, this would promise fragments too (RFC 8414, section 2).
    metadata.response_modes_supported = ["query"]
    return await MetadataHandler(metadata).handle(request)


async def _register(provider: Provider, request: Request) -> Response:
    return await RegistrationHandler(provider, ClientRegistrationOptions(enabled=True)).handle(request)


async def _authorize(provider: Provider, request: Request) -> Response:
    parameters = await Parameters.of(request)
    if parameters.has_repeats:
        return _error(400, "invalid_request", _REPEATED)
    # The SDK would assume S256. A request that names no method means this one (RFC 7636, 4.3), which is refused.
    parameters.setdefault("code_challenge_method", "plain")
    # The SDK reads only one.
    parameters["resource"] = provider.foreign_resource(parameters.resources) or provider.resource
    response = await AuthorizationHandler(provider).handle(parameters.as_request())
    target = response.headers.get("location")
    if target is None or target.startswith(f"{provider.issuer}{CONSENT_PATH}?"):
        return response
    if is_local(target):
        response.headers["location"] = construct_redirect_uri(target, iss=provider.issuer)
        return response
    # Anyone can register any site, so sending a refusal there would make this an open redirector (RFC 9700, 4.11.2).
    refusal = dict(parse_qsl(urlsplit(target).query))
    return _error(400, refusal["error"], refusal.get("error_description", ""))


async def _token(provider: Provider, request: Request) -> Response:
    parameters = await Parameters.of(request)
    if parameters.has_repeats:
        return _error(400, "invalid_request", _REPEATED)
    if provider.foreign_resource(parameters.resources):
        return _error(400, "invalid_target", f"This server issues tokens only for {provider.resource}.")
    provider.repeated_redirect_uri = parameters.pop("redirect_uri", None)
    response: Response = await TokenHandler(provider, ClientAuthenticator(provider)).handle(parameters.as_request())
    return response


async def _revoke(provider: Provider, request: Request) -> Response:
    parameters = await Parameters.of(request)
    # The SDK would refuse a hint that it does not know, and leave the token good (RFC 7009, 2.2).
    parameters.pop("token_type_hint", None)
    response = await RevocationHandler(provider, ClientAuthenticator(provider)).handle(parameters.as_request())
    if response.status_code != 401:
        return response
    # The SDK gives this the wrong code (RFC 6749, 5.2).
    refusal = _error(401, "invalid_client", "The client's id or secret is wrong.")
    if challenge := response.headers.get("www-authenticate"):
        refusal.headers["www-authenticate"] = challenge
    return refusal


def _error(status: int, code: str, description: str) -> Response:
    return JSONResponse({"error": code, "error_description": description}, status, {"Cache-Control": "no-store"})

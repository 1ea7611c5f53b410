"""What the SDK's OAuth handlers ask of a server, answered from the store."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

import anyio
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    TokenError,
)
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl, ValidationError

from ...reconcile import Authorization, AuthorizationRequest, IssuedTokens, Registry, parse_time, scope_of
from ..served_store import ServedStore
from ..site import Site
from . import clients
from .consent import consent_url

T = TypeVar("T")


class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    """For one request. `issuer` is the server's address as that request reached it.

    `uses_basic` says that the request has HTTP Basic credentials.
    """

    def __init__(self, served: ServedStore, site: Site, issuer: str, *, uses_basic: bool) -> None:
        self._served, self._site, self._uses_basic = served, site, uses_basic
        self.issuer, self.resource = issuer, f"{issuer}/mcp"
        # A client of OAuth 2.0 repeats its redirect URI when it exchanges a code. One of OAuth 2.1 does not.
        self.repeated_redirect_uri: str | None = None

    def foreign_resource(self, resources: Iterable[str]) -> str | None:
        """The first of these that is not this server."""
        own = (self.resource.lower(), self.issuer.lower())
        return next((each for each in resources if each.lower().rstrip("/") not in own), None)

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        return clients.find_client(self._site.signer, client_id, uses_basic=self._uses_basic)

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        clients.register(self._site.signer, client_info)

    async def authorize(self, client: OAuthClientInformationFull, params: AuthorizationParams) -> str:
        if self.foreign_resource([params.resource or self.resource]):
            raise AuthorizeError("invalid_target", f"This server issues tokens only for {self.resource}.")
        if not re.fullmatch(r"[A-Za-z0-9_-]{43}", params.code_challenge):
            raise AuthorizeError("invalid_request", "code_challenge is not a SHA-256 hash in unpadded base64url.")
        request = AuthorizationRequest(
            client_id=client.client_id,
            client_name=client.client_name or "",
            resource=self.resource,
            scope=params.scopes or [],
            redirect_uri=str(params.redirect_uri),
            code_challenge=params.code_challenge,
        )
        return consent_url(self._site, self.issuer, request, params.state)

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> AuthorizationCode | None:
        if (found := await self._find(authorization_code)) is None:
            return None
        if self.repeated_redirect_uri and not _is_same_url(self.repeated_redirect_uri, found.request.redirect_uri):
            return None
        return AuthorizationCode(
            code=authorization_code,
            scopes=scope_of(found.grant),
            expires_at=parse_time(found.grant.expires_at or "").timestamp(),
            client_id=found.request.client_id,
            code_challenge=found.request.code_challenge,
            redirect_uri=AnyUrl(found.request.redirect_uri),
            redirect_uri_provided_explicitly=False,
        )

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return _answer(await self._ask(lambda registry: registry.exchange_code(authorization_code.code)))

    async def load_refresh_token(self, client: OAuthClientInformationFull, refresh_token: str) -> RefreshToken | None:
        if (found := await self._find(refresh_token)) is None:
            return None
        return RefreshToken(token=refresh_token, client_id=found.request.client_id, scopes=scope_of(found.grant))

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return _answer(await self._ask(lambda registry: registry.exchange_refresh_token(refresh_token.token, scopes)))

    async def load_access_token(self, token: str) -> AccessToken | None:
        """Only revocation asks this. The guard decides which tokens may call the server."""
        if (found := await self._find(token)) is None:
            return None
        return AccessToken(token=token, client_id=found.request.client_id, scopes=scope_of(found.grant))

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        await self._ask(lambda registry: registry.end_authorization(token.token))

    async def _find(self, secret: str) -> Authorization | None:
        return await self._ask(lambda registry: registry.find_authorization(secret))

    async def _ask(self, question: Callable[[Registry], T]) -> T:
        return await anyio.to_thread.run_sync(self._served.ask, question)


def _is_same_url(given: str, normal: str) -> bool:
    try:
        return str(AnyUrl(given)) == normal
    except ValidationError:
        return False


def _answer(issued: IssuedTokens | None) -> OAuthToken:
    if issued is None:
        raise TokenError("invalid_grant", "This code or refresh token has been used or revoked. Sign in again.")
    return OAuthToken(
        access_token=issued.access_token,
        refresh_token=issued.refresh_token,
        expires_in=issued.expires_in,
        scope=" ".join(issued.scope),
    )

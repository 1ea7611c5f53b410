"""The methods of `Registry` that a server calls to find out who a caller is."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Self

from ...cas.errors import TfpCasError
from .opening import Opening

if TYPE_CHECKING:
    from ..manage.authorizations import ConsentTerms, IssuedTokens
    from ..manage.sign_ins import NewSession
    from ..model.token_records import Authorization, AuthorizationRequest, Grant


class SigningIn(Opening):
    """For servers: signing in."""

    def authenticate(self, token: str, *, resource: str | None = None) -> Grant | None:
        """What a token allows, or None. An OAuth token counts only at the `resource`, or URL, that it was made for."""
        from ..manage.tokens import authenticate

        return self._run(authenticate, token, resource)

    def invited_user(self, code: str) -> str:
        """Whom an invitation would sign in. Raises `forbidden` if it is used, expired or unknown."""
        from ..manage.sign_ins import invited_user

        return self._run(invited_user, code)

    def redeem_invitation(self, code: str) -> NewSession:
        """Use up an invitation, and begin a browser session for its user."""
        from ..manage.sign_ins import redeem_invitation

        return self._run(redeem_invitation, code)

    def browser_session(self, secret: str) -> Grant | None:
        """Whom a browser session stands for, or None if it is unknown, ended or expired."""
        from ..manage.sign_ins import browser_session

        return self._run(browser_session, secret)

    def end_browser_session(self, secret: str) -> None:
        """Sign a browser out."""
        from ..manage.sign_ins import end_browser_session

        self._run(end_browser_session, secret)

    def consent_terms(self, session_secret: str, scope: Collection[str]) -> ConsentTerms:
        """What an OAuth client that asks for `scope` could do as a browser session's user."""
        from ..manage.authorizations import consent_terms

        return self._run(consent_terms, session_secret, scope)

    def authorize(self, session_secret: str, request: AuthorizationRequest) -> str:
        """Record that a browser session's user allows an OAuth client's request, and give the client's code."""
        from ..manage.authorizations import authorize

        return self._run(authorize, session_secret, request)

    def find_authorization(self, secret: str) -> Authorization | None:
        """The consent that an OAuth code or token came from."""
        from ..manage.authorizations import find_authorization

        ref = self._run(find_authorization, secret)
        return ref.value if ref else None

    def exchange_code(self, code: str) -> IssuedTokens | None:
        """Exchange an OAuth code for tokens, once. The caller checks the client and its PKCE verifier first."""
        from ..manage.authorizations import exchange_code

        return self._run(exchange_code, code)

    def exchange_refresh_token(self, token: str, scope: Collection[str]) -> IssuedTokens | None:
        """Exchange a refresh token for new tokens. A spent one ends the consent."""
        from ..manage.authorizations import exchange_refresh_token

        return self._run(exchange_refresh_token, token, scope)

    def end_authorization(self, token: str) -> None:
        """End the consent that an OAuth token came from."""
        from ..manage.authorizations import end_authorization

        self._run(end_authorization, token)

    def wider_scope(self, token: str, refusal: TfpCasError) -> list[str] | None:
        """The scope that an OAuth client should ask for after this refusal, or None if no scope would help."""
        from ..manage.authorizations import wider_scope

        return self._run(wider_scope, token, refusal)

    def signed_in(self, grant: Grant) -> Self:
        """Make another Registry on the same store that may do only what a token or a session allows."""
        registry = self.as_user(grant.user, grant.abilities)
        registry.session.read_only, registry.session.may_publish = grant.read_only, grant.may_publish
        return registry

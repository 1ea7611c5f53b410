from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING, Self

from .base import RegistryBase

if TYPE_CHECKING:
    from ..manage.authorizations import ConsentTerms, IssuedTokens
    from ..manage.sign_ins import InvitationReport, NewSession
    from ..manage.tokens import TokenReport, TokensReport
    from ..model.token_records import Authorization, AuthorizationRequest, Grant
    from ..remote.logins import LoginReport


class SignInMethods(RegistryBase):
    @staticmethod
    def login(url: str, open_url: Callable[[str], object], *, scope: str | Iterable[str] | None = None) -> LoginReport:
        """Sign in to a server, and save the tokens for `connect`. `open_url` is given a page to show the user."""
        from ..manage.scopes import checked_scope
        from ..remote.addresses import mcp_url
        from ..remote.oauth_client import sign_in

        return sign_in(mcp_url(url), None if scope is None else checked_scope(scope), open_url)

    @staticmethod
    def logout(url: str) -> LoginReport:
        """Revoke the tokens that `login` saved for a server, and delete them."""
        from ..remote.addresses import mcp_url
        from ..remote.oauth_client import sign_out

        return sign_out(mcp_url(url))

    def issue_token(
        self, name: str, *, scope: str | Iterable[str] | None = None, expires: str | None = None
    ) -> TokenReport:
        """Make a token that carries the abilities that the user has now, or those of them that `scope` names.

        `expires` is a length, such as `30d`, or a date. Only the token's hash is stored.
        """
        from ..manage.tokens import issue_token

        return self._run(issue_token, name, scope, expires)

    def tokens(self) -> TokensReport:
        """List the tokens, OAuth consents, invitations and browser sessions that are still good."""
        from ..manage.tokens import list_tokens

        return self._run(list_tokens)

    def revoke_token(self, token_or_id: str) -> TokensReport:
        """Revoke one of those."""
        from ..manage.tokens import revoke_token

        return self._run(revoke_token, token_or_id)

    def sign_out_user(self, name: str) -> TokensReport:
        """Revoke all of one user's."""
        from ..manage.tokens import sign_out_user

        return self._run(sign_out_user, name)

    def authenticate(self, token: str, *, resource: str | None = None) -> Grant | None:
        """What a token allows, or None. An OAuth token counts only at the `resource`, or URL, that it was made for."""
        from ..manage.tokens import authenticate

        return self._run(authenticate, token, resource)

    def invite(self, name: str, *, url: str | None = None, expires: str | None = None) -> InvitationReport:
        """Make a link that signs a user in with a browser, once. `url` is the last server to start, by default."""
        from ..manage.sign_ins import invite
        from ..remote.addresses import mcp_url

        return self._run(invite, name, url and mcp_url(url).removesuffix("/mcp"), expires)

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

    def signed_in(self, grant: Grant) -> Self:
        """Make another Registry on the same store that may do only what a token or a session allows."""
        registry = self.as_user(grant.user, grant.abilities)
        registry.session.read_only = grant.read_only
        return registry

    def register_server(self, url: str) -> bytes:
        """Record a server's address, for invitations, and give the key with which this store's servers sign URLs."""
        from ..manage.servers import register_server

        return self._run(register_server, url)

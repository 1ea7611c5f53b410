"""The methods of `Registry` that give out and take back access to a server."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from .opening import Opening

if TYPE_CHECKING:
    from ..manage.sign_ins import InvitationReport
    from ..manage.tokens import IdentityReport, TokenReport, TokensReport
    from ..remote.logins import LoginReport


class Tokens(Opening):
    """Tokens and logins."""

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

    def invite(self, name: str, *, url: str | None = None, expires: str | None = None) -> InvitationReport:
        """Make a link that signs a user in with a browser, once. `url` is the last server to start, by default."""
        from ..manage.sign_ins import invite
        from ..remote.addresses import mcp_url

        return self._run(invite, name, url and mcp_url(url).removesuffix("/mcp"), expires)

    def identity(self) -> IdentityReport:
        """Which store this is, and what the caller may do in it."""
        from ..manage.tokens import identity

        return self._run(identity)

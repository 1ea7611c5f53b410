from __future__ import annotations

from typing import TYPE_CHECKING, Self

from .base import RegistryBase

if TYPE_CHECKING:
    from ..manage.sign_ins import InvitationReport, NewSession
    from ..model.token_records import Grant


class SignInMethods(RegistryBase):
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

    def signed_in(self, grant: Grant) -> Self:
        """Make another Registry on the same store that may do only what a token or a session allows."""
        registry = self.as_user(grant.user, grant.abilities)
        registry.session.read_only = grant.read_only
        return registry

    def register_server(self, url: str) -> bytes:
        """Record a server's address, for invitations, and give the key with which this store's servers sign URLs."""
        from ..manage.servers import register_server

        return self._run(register_server, url)

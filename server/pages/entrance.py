"""How a browser gets in: by `browse`'s own link, or by an invitation to a server."""

from __future__ import annotations

import secrets
from typing import TYPE_CHECKING, Protocol

from ...reconcile import GUEST, Grant, Registry, TfpCasError

if TYPE_CHECKING:
    from ..oauth.consent import Consent


class Entrance(Protocol):
    # Whether the pages run on the user's own machine, where the store's path is theirs to know.
    is_local: bool
    # Whether visitors who have not signed in may see listed work.
    is_public: bool
    # The address that browsers use, if it is not the one that the server listens on.
    public_url: str | None
    # What comes before each page's own path in a browser's address. Requests reach the pages without it.
    root: str

    def invited_user(self, code: str) -> str:
        """Whom a one-time link would sign in. Raises `forbidden` if nobody."""

    def sign_in(self, code: str) -> str:
        """Use up a one-time link, and give the secret for the session's cookie."""

    def sign_out(self, session: str) -> None: ...

    def grant_of(self, session: str) -> Grant | None:
        """Whom a session's secret signs in. None if it has ended."""

    def open(self, grant: Grant | None) -> Registry:
        """A Registry for one request. With no grant, it is a guest's."""

    def consent(self, packed: str, session: str) -> Consent:
        """An OAuth client's request, for this session's user to decide."""

    def for_visitors(self, error: TfpCasError) -> TfpCasError:
        """The error as a visitor may read it."""


class LocalEntrance:
    """One user on their own machine. The link and the session live in memory, so looking writes nothing."""

    is_local, is_public = True, False
    public_url: str | None = None

    def __init__(self, registry: Registry) -> None:
        """`registry` has opened its store, if there is one. Each request gets another, on its own thread."""
        self._registry, self._user, self._had_store = registry, registry.user, registry.store_name is not None
        # Browsers send a cookie to every port of its host. One for a secret path goes to no other local server.
        self.root = f"/{secrets.token_hex(12)}"
        self.code = secrets.token_urlsafe(32)
        self._unused = [self.code]
        self._session: str | None = None

    def invited_user(self, code: str) -> str:
        if not any(_same(code, each) for each in self._unused):
            raise _spent_link()
        return self._user

    def sign_in(self, code: str) -> str:
        self.invited_user(code)
        try:
            # Of two requests at once, only one gets it.
            self._unused.pop()
        except IndexError:
            raise _spent_link() from None
        self._session = secrets.token_urlsafe(32)
        return self._session

    def sign_out(self, session: str) -> None:
        self._session = None

    def grant_of(self, session: str) -> Grant | None:
        return Grant(self._user, [], "") if self._session and _same(session, self._session) else None

    def open(self, grant: Grant | None) -> Registry:
        if grant is None:
            return Registry(None, user=GUEST)
        registry = self._registry.as_user(self._user)
        if self._had_store or registry.store_name:
            return registry
        # Until a first `draft` makes the store, the pages are those of an empty one.
        registry.close()
        return Registry(None, user=self._user, now=registry.now)

    def consent(self, packed: str, session: str) -> Consent:
        raise TfpCasError("not_found", "Agents sign in to `tfp-cas serve`, and not to `tfp-cas browse`.")

    def for_visitors(self, error: TfpCasError) -> TfpCasError:
        return error


def _same(given: str, known: str) -> bool:
    return secrets.compare_digest(given.encode(), known.encode())


def _spent_link() -> TfpCasError:
    message = "This link has been used, or is not this run's. Stop `tfp-cas browse` and run it again for a new one."
    return TfpCasError("forbidden", message)

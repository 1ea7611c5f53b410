"""The pages of `serve`, where each user signs in with an invitation."""

from urllib.parse import urlsplit

from starlette.types import ASGIApp

from ...reconcile import GUEST, Grant, Registry, TfpCasError
from ..oauth.consent import Consent
from ..served_store import ServedStore
from ..site import Site
from .app import pages_app


def served_pages(served: ServedStore, site: Site, *, public: bool) -> ASGIApp:
    """It goes behind the Guard, which checks each request's Host and reads its bearer token."""
    return pages_app(_ServerEntrance(served, site, public), served.turns)


class _ServerEntrance:
    is_local = False

    def __init__(self, served: ServedStore, site: Site, is_public: bool) -> None:
        self._served, self._site = served, site
        self.is_public, self.public_url = is_public, site.public_url
        self.root = urlsplit(site.public_url or "").path

    def invited_user(self, code: str) -> str:
        return self._served.ask(lambda registry: registry.invited_user(code))

    def sign_in(self, code: str) -> str:
        return self._served.ask(lambda registry: registry.redeem_invitation(code)).secret

    def sign_out(self, session: str) -> None:
        self._served.ask(lambda registry: registry.end_browser_session(session))

    def grant_of(self, session: str) -> Grant | None:
        return self._served.ask(lambda registry: registry.browser_session(session))

    def open(self, grant: Grant | None) -> Registry:
        return self._served.open_as(grant or Grant(GUEST, [], "", read_only=True))

    def consent(self, packed: str, session: str) -> Consent:
        return Consent(self._served, self._site, packed, session)

    def for_visitors(self, error: TfpCasError) -> TfpCasError:
        return self._served.without_path(error)

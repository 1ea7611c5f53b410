"""The step between a client's request and its code, in which a signed-in user allows or denies it."""

import time
from urllib.parse import urlsplit

from mcp.server.auth.provider import construct_redirect_uri
from msgspec import Struct

from ...reconcile import AuthorizationRequest, ConsentTerms, TfpCasError
from ..served_store import ServedStore
from ..site import Site
from .clients import is_local

CONSENT_PATH = "/consent"
# Long enough to find an invitation and open it first.
_LIFETIME_SECONDS = 30 * 60


class PendingConsent(Struct, array_like=True):
    """It travels signed in the consent page's URL, so nothing is stored until a user has said yes."""

    request: AuthorizationRequest
    state: str | None
    issuer: str
    asked_at: int


def consent_url(site: Site, issuer: str, request: AuthorizationRequest, state: str | None) -> str:
    packed = site.signer.pack(PendingConsent(request, state, issuer, int(time.time())))
    return f"{issuer}{CONSENT_PATH}?request={packed}"


class Consent:
    """For the consent page. `packed` is its `request` parameter, and `session_secret` is from the browser's cookie.

    `client_name` is only the client's own word. `redirect_host`, where the code will go, is what a user can check.
    """

    def __init__(self, served: ServedStore, site: Site, packed: str, session_secret: str) -> None:
        pending = site.signer.unpack(packed, PendingConsent)
        if pending is None or time.time() > pending.asked_at + _LIFETIME_SECONDS:
            raise TfpCasError("forbidden", "This request has expired or was altered. Sign in again from your client.")
        self._served, self._pending, self._session_secret = served, pending, session_secret
        self.client_name, self.redirect_uri = pending.request.client_name, pending.request.redirect_uri
        self.redirect_host = urlsplit(self.redirect_uri).netloc
        self.redirects_to_this_machine = is_local(self.redirect_uri)
        with served.open() as registry:
            self.terms: ConsentTerms = registry.consent_terms(session_secret, pending.request.scope)

    def approve(self) -> str:
        """Record the consent, and give the URL to send the browser to."""
        with self._served.open() as registry:
            return self._answer(code=registry.authorize(self._session_secret, self._pending.request))

    def deny(self) -> str:
        """Give the URL to send the browser to."""
        return self._answer(error="access_denied")

    def _answer(self, **answer: str) -> str:
        return construct_redirect_uri(self.redirect_uri, **answer, state=self._pending.state, iss=self._pending.issuer)

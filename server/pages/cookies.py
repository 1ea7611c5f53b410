"""The session's cookie, and the one that carries a notice to the next page."""

import hmac
from hashlib import sha256
from urllib.parse import quote, unquote

from starlette.requests import Request
from starlette.responses import Response

from .entrance import Entrance

_SESSION_SECONDS = 30 * 24 * 3600
_NOTICE_SECONDS = 60


def signature(session: str, words: str) -> str:
    """Proof that this server wrote `words` for this session. It does not reveal the session's secret."""
    return hmac.new(session.encode(), words.encode(), sha256).hexdigest()


def is_signed(given: str, session: str, words: str) -> bool:
    return hmac.compare_digest(given.encode(), signature(session, words).encode())


class Cookies:
    def __init__(self, request: Request, entrance: Entrance) -> None:
        self._sent = request.cookies
        self._secure = (entrance.public_url or "").startswith("https:")
        self._path = "/" if self._secure else f"{entrance.root}/"
        # A browser shares cookies between a host's ports, so two servers on one machine need different names.
        # The `__Host-` prefix keeps a neighbouring subdomain from setting them.
        prefix = "__Host-tfp-cas" if self._secure else f"tfp-cas-{request.url.port or 80}"
        self._session, self._notice = f"{prefix}-session", f"{prefix}-notice"

    @property
    def session(self) -> str | None:
        return self._sent.get(self._session) or None

    def set_session(self, response: Response, session: str) -> None:
        self._set(response, self._session, session, _SESSION_SECONDS)

    def notice(self) -> str | None:
        signed, _, quoted = self._sent.get(self._notice, "").partition(".")
        return unquote(quoted) if self.session and is_signed(signed, self.session, f"notice {quoted}") else None

    def set_notice(self, response: Response, notice: str) -> None:
        quoted = quote(notice, safe="")
        signed = signature(self.session or "", f"notice {quoted}")
        self._set(response, self._notice, f"{signed}.{quoted}", _NOTICE_SECONDS)

    def clear_notice(self, response: Response) -> None:
        if self._notice in self._sent:
            self._set(response, self._notice, "", 0)

    def _set(self, response: Response, name: str, value: str, seconds: int) -> None:
        # Lax, since Strict would show a signed-in user who follows a link from elsewhere as signed out.
        response.set_cookie(
            name, value, seconds if value else 0, path=self._path, secure=self._secure, httponly=True, samesite="lax"
        )

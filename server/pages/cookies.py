"""The session's cookie, and the one that carries a notice to the next page."""

import hmac
from hashlib import sha256
from urllib.parse import quote, unquote

from starlette.requests import Request
from starlette.responses import Response

from .entrance import Entrance
from .secret_path import DIGITS, needs_secret_path, secret_path_of

_SESSION_SECONDS = 30 * 24 * 3600
_NOTICE_SECONDS = 60


def signature(session: str, words: str) -> str:
    """Proof that this server wrote `words` for this session. It does not reveal the session's secret."""
    return hmac.new(session.encode(), words.encode(), sha256).hexdigest()


def is_signed(given: str, session: str, words: str) -> bool:
    return hmac.compare_digest(given.encode(), signature(session, words).encode())


class Cookies:
    def __init__(self, request: Request, entrance: Entrance) -> None:
        self._request, self._entrance = request, entrance
        self._secure = (entrance.public_url or "").startswith("https:")
        # The secret path under which the session's cookie is kept. It is empty if the cookie is for plain addresses.
        self.secret_path = secret_path_of(request)
        if self.secret_path and self.secret_path != _secret_path_for(self._sent("session")):
            self.secret_path = ""
        self.session = self._sent("session") or None

    @property
    def root(self) -> str:
        """What comes before a page's own path in the addresses to which the cookies are sent."""
        return self._entrance.root + self.secret_path

    def begin_session(self, response: Response, session: str) -> None:
        """The new session takes the place of the present one. Its secret path, if it needs one, is new too."""
        # All of `browse` is under a secret path already.
        is_confined = not self._entrance.is_local and needs_secret_path(self._request, self._entrance.public_url)
        if self.secret_path:
            self.end_session(response)
        self.secret_path, self.session = _secret_path_for(session) if is_confined else "", session
        self._set(response, "session", session, _SESSION_SECONDS)

    def end_session(self, response: Response) -> None:
        self._set(response, "session", "", 0)

    def notice(self) -> str | None:
        signed, _, quoted = self._sent("notice").partition(".")
        return unquote(quoted) if self.session and is_signed(signed, self.session, f"notice {quoted}") else None

    def set_notice(self, response: Response, notice: str) -> None:
        quoted = quote(notice, safe="")
        signed = signature(self.session or "", f"notice {quoted}")
        self._set(response, "notice", f"{signed}.{quoted}", _NOTICE_SECONDS)

    def clear_notice(self, response: Response) -> None:
        if self._sent("notice"):
            self._set(response, "notice", "", 0)

    @property
    def _is_for_whole_host(self) -> bool:
        return self._secure and not self.secret_path

    def _name(self, purpose: str) -> str:
        if self._is_for_whole_host:
            # This prefix keeps a neighbouring subdomain from setting the cookie.
            return f"__Host-tfp-cas-{purpose}"
        # Cookies are shared between a host's ports, so two servers on one machine need different names.
        return f"tfp-cas-{self._request.url.port or 80}-{purpose}"

    def _sent(self, purpose: str) -> str:
        return self._request.cookies.get(self._name(purpose), "")

    def _set(self, response: Response, purpose: str, value: str, seconds: int) -> None:
        path = "/" if self._is_for_whole_host else f"{self.root}/"
        # Lax, since Strict would show a signed-in user who follows a link from elsewhere as signed out.
        response.set_cookie(
            self._name(purpose), value, seconds, path=path, secure=self._secure, httponly=True, samesite="lax"
        )
        if not self._secure:
            # Python's cookie jars then keep it from other ports (RFC 2965). Other clients ignore the word.
            header, cookie = response.raw_headers.pop()
            response.raw_headers.append((header, cookie + b"; Port"))


def _secret_path_for(session: str) -> str:
    return f"/~{signature(session, 'path')[:DIGITS]}"

"""What keeps another site from posting our forms, and users' content from running as part of our pages."""

from urllib.parse import urlsplit

from starlette.requests import Request

from ...reconcile import TfpCasError
from .cookies import is_signed, signature

_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; frame-ancestors 'none'; form-action 'self'"
)
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    # With no-referrer, browsers would send our own forms with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def protective_headers(form_target: str | None = None) -> dict[str, str]:
    """`form_target` is another origin, or a scheme, to which the answer to a form may redirect."""
    return _HEADERS | {"Content-Security-Policy": f"{_POLICY} {form_target}" if form_target else _POLICY}


def form_token(session: str) -> str:
    return signature(session, "form")


def require_own_origin(request: Request, public_url: str | None) -> None:
    """Another port of the same host is another origin too, though SameSite lets it send our cookie."""
    origin, own = request.headers.get("origin"), {request.headers.get("host"), urlsplit(public_url or "").netloc}
    is_foreign = origin is not None and (origin.partition("://")[2] or origin) not in own
    if is_foreign or request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        raise TfpCasError("forbidden", "Another site sent this form, so nothing was done.")


def require_form_token(given: str, session: str) -> None:
    if not is_signed(given, session, "form"):
        message = "This form is from an earlier sign-in, so nothing was done. Check it, and send it again."
        raise TfpCasError("forbidden", message)

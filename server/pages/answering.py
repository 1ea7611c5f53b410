"""Turn a page, a redirect or a failure into an HTTP response."""

import re
from html import escape
from typing import Any

import msgspec
from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from ...reconcile import TfpCasError, failure_document
from .cookies import Cookies
from .cross_site import form_token, protective_headers
from .entrance import Entrance
from .secret_path import asks_for_html
from .templating import render
from .visit import Page, Redirect, Visit

_STATUSES = {
    "usage": 400,
    "forbidden": 403,
    "not_found": 404,
    "invalid_package": 422,
    "check_failed": 422,
    "quota_exceeded": 429,
    "corrupt_object": 500,
    "newer_format": 500,
    "io_error": 500,
    "store_busy": 503,
}
# Every other refusal is about the state that the store is in.
_CONFLICT = 409
# Angle brackets in users' text are escaped, so this matches only within a tag.
_OWN_ADDRESS = re.compile(r'<[^<>]*? (?:href|src|action)="(?=/(?!/))')


class SignInNeeded(TfpCasError):
    def __init__(self) -> None:
        super().__init__("forbidden", "Sign in first.")


def answer(visit: Visit, outcome: Page | Redirect | Response, *, as_json: bool) -> Response:
    if isinstance(outcome, Response):
        return outcome
    cookies = Cookies(visit.request, visit.entrance)
    if isinstance(outcome, Redirect):
        return _redirect(outcome, cookies)
    if as_json:
        return _json(_twin(visit, outcome), 200)
    refusal = visit.refusal and visit.entrance.for_visitors(visit.refusal)
    has_twin = outcome.reports and visit.request.method != "POST"
    values = _frame(visit.entrance, cookies, visit) | {
        "notice": cookies.notice(),
        "refusal": refusal,
        "has_twin": has_twin,
    }
    html = _html(outcome.template, cookies, values | {**outcome.reports, **outcome.values})
    response = HTMLResponse(html, _status(visit.refusal), protective_headers(outcome.form_target))
    cookies.clear_notice(response)
    return response


def failure(
    entrance: Entrance, request: Request, visit: Visit | None, error: TfpCasError, *, as_json: bool
) -> Response:
    """In place of a page that cannot be shown. There is no Visit if the store could not say who is asking."""
    shown, status = entrance.for_visitors(error), _status(error)
    # A browser may be signed in under a secret path, and only a page can take it there.
    if as_json and not asks_for_html(request):
        return _json(failure_document(shown, None), status)
    cookies = Cookies(request, entrance)
    template, values = "failure", _frame(entrance, cookies, visit) | {"error": shown, "status": status}
    if isinstance(error, SignInNeeded):
        # A sign-in link that was pasted here may have been refused.
        refusal = visit and visit.refusal and entrance.for_visitors(visit.refusal)
        template, values = "sign_in", values | {"invited": None, "refusal": refusal}
    return HTMLResponse(_html(template, cookies, values), status, protective_headers())


def _redirect(outcome: Redirect, cookies: Cookies) -> Response:
    response = Response(None, 303, protective_headers())
    if outcome.session:
        cookies.begin_session(response, outcome.session)
    elif outcome.session is not None:
        cookies.end_session(response)
    if outcome.notice:
        cookies.set_notice(response, outcome.notice)
    root = cookies.root if outcome.location.startswith("/") else ""
    return RedirectResponse(root + outcome.location, 303, response.headers)


def _html(template: str, cookies: Cookies, values: dict[str, Any]) -> str:
    """Templates write addresses from the top of the site, and this puts them where the session's cookie is sent."""
    html, root = render(template, values), cookies.root
    return _OWN_ADDRESS.sub(lambda start: start[0] + escape(root), html) if root else html


def _frame(entrance: Entrance, cookies: Cookies, visit: Visit | None) -> dict[str, Any]:
    return {
        "visit": visit,
        "entrance": entrance,
        "secret_path": cookies.secret_path,
        "viewer": visit and visit.viewer,
        "token": form_token(visit.session) if visit and visit.session else "",
        "notice": None,
        "refusal": None,
        "has_twin": False,
    }


def _status(error: TfpCasError | None) -> int:
    if error is None:
        return 200
    return 401 if isinstance(error, SignInNeeded) else _STATUSES.get(error.code, _CONFLICT)


def _twin(visit: Visit, page: Page) -> dict[str, Any]:
    # Where a server keeps its store is not a visitor's business.
    reports = {
        name: report if visit.entrance.is_local else replace(report, store=None)
        for name, report in page.reports.items()
    }
    first = reports.pop(next(iter(reports)))
    return {**msgspec.json.decode(msgspec.json.encode(first), type=dict[str, msgspec.Raw]), **reports}


def _json(document: object, status: int) -> Response:
    return Response(msgspec.json.encode(document), status, protective_headers(), media_type="application/json")

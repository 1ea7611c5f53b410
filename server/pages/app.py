"""The application: find who is asking, run the form's action if one was posted, and draw the page."""

from collections.abc import Awaitable, Callable
from functools import partial

import anyio
from starlette.applications import Starlette
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from ...reconcile import ARCHIVE_MAX_BYTES, GUEST, TfpCasError, mebibytes, usage_error
from ..turns import Turns
from .answering import SignInNeeded, answer, failure
from .assets import asset_route
from .cookies import Cookies
from .cross_site import require_form_token, require_own_origin
from .entrance import Entrance
from .routing import SIGN_IN_PATH, PageRoute
from .views.sections import ACTIONS, ROUTES
from .visit import Page, Redirect, Visit

_FORM_MAX_BYTES = ARCHIVE_MAX_BYTES + (1 << 20)
_GUEST_FORM_MAX_BYTES = 16 << 10
_FORM_SECONDS = 300


def pages_app(entrance: Entrance, turns: Turns) -> ASGIApp:
    def endpoint(route: PageRoute, *, as_json: bool) -> Callable[[Request], Awaitable[Response]]:
        return partial(_handle, entrance, turns, route, as_json)

    twins = [
        Route(f"{each.path.rstrip('/') or '/index'}.json", endpoint(each, as_json=True), name="twin")
        for each in ROUTES
        if each.has_twin
    ]
    routes = [*ROUTES, PageRoute("/{path:path}", _no_such_page, for_guests=True, has_twin=False)]
    pages = [Route(each.path, endpoint(each, as_json=False), methods=["GET", "POST"], name="page") for each in routes]
    return Starlette(routes=[asset_route, *twins, *pages])


def _no_such_page(visit: Visit, path: str) -> Page:
    raise TfpCasError("not_found", "No page has this address.")


async def _handle(entrance: Entrance, turns: Turns, route: PageRoute, as_json: bool, request: Request) -> Response:
    session = Cookies(request, entrance).session
    try:
        signed_in = await anyio.to_thread.run_sync(entrance.grant_of, session) if session else None
    except TfpCasError as error:
        return failure(entrance, request, None, error, as_json=as_json)
    # A program may read the pages with its bearer token. Only a browser's session may post a form.
    grant = signed_in or getattr(request.state, "grant", None)
    form, refusal = FormData(), None
    if request.method == "POST":
        try:
            require_own_origin(request, entrance.public_url)
            form = await _read_form(request, is_signed_in=signed_in is not None)
        except TfpCasError as error:
            refusal = error

    def respond() -> Response:
        visit = None
        try:
            with entrance.open(grant) as registry:
                viewer = registry.viewer()
                visit = Visit(request, entrance, registry, viewer, session if signed_in else None, form, refusal)
                return _respond(visit, route, is_guest=grant is None, as_json=as_json)
        except TfpCasError as error:
            return failure(entrance, request, visit, error, as_json=as_json)

    has_files = any(isinstance(each, UploadFile) for each in form.values())
    try:
        return await turns.run(grant.user if grant else GUEST, respond, compiles=has_files)
    finally:
        await form.close()


async def _read_form(request: Request, *, is_signed_in: bool) -> FormData:
    length = request.headers.get("content-length", "")
    if "transfer-encoding" in request.headers or not length.isdecimal() or int(length) > _FORM_MAX_BYTES:
        limit = mebibytes(ARCHIVE_MAX_BYTES)
        raise usage_error(f"A form must state its size, and may hold {limit} at most. Use the command line for more.")
    if int(length) > _GUEST_FORM_MAX_BYTES and not is_signed_in:
        raise SignInNeeded
    try:
        with anyio.fail_after(_FORM_SECONDS):
            return await request.form(max_files=100, max_fields=100)
    except HTTPException as error:
        raise usage_error(f"The form cannot be read. {error.detail}") from None
    except (ClientDisconnect, TimeoutError):
        raise usage_error("The form was cut short or too slow. Send it again.") from None


def _respond(visit: Visit, route: PageRoute, *, is_guest: bool, as_json: bool) -> Response:
    if visit.request.method == "POST" and not visit.refusal and (outcome := _act(visit)):
        return answer(visit, outcome, as_json=False)
    if is_guest and not (route.path == SIGN_IN_PATH or (route.for_guests and visit.entrance.is_public)):
        raise SignInNeeded
    return answer(visit, route.view(visit, **visit.request.path_params), as_json=as_json)


def _act(visit: Visit) -> Page | Redirect | None:
    """None if the form was refused."""
    name = visit.text("do")
    try:
        if name not in ACTIONS:
            raise usage_error("The form names no action that this server knows. Load the page again.")
        if name != "sign_in":
            if visit.session is None:
                raise SignInNeeded
            require_form_token(visit.text("token"), visit.session)
        return ACTIONS[name](visit)
    except TfpCasError as error:
        visit.refusal = error
        return None

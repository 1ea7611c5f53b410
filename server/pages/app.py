"""The application: find who is asking, run the form's action if one was posted, and draw the page."""

from collections.abc import Awaitable, Callable
from functools import partial

import anyio
from starlette.applications import Starlette
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from ...reconcile import ARCHIVE_MAX_BYTES, TfpCasError, mebibytes, usage_error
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
_THREADS = 32


def pages_app(entrance: Entrance) -> ASGIApp:
    # Their own threads, so that slow pages never keep the server from checking an agent's token.
    threads = anyio.CapacityLimiter(_THREADS)

    def endpoint(route: PageRoute, *, as_json: bool) -> Callable[[Request], Awaitable[Response]]:
        return partial(_handle, entrance, threads, route, as_json)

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


async def _handle(
    entrance: Entrance, threads: anyio.CapacityLimiter, route: PageRoute, as_json: bool, request: Request
) -> Response:
    form, refusal = FormData(), None
    if request.method == "POST":
        try:
            require_own_origin(request, entrance.public_url)
            form = await _read_form(entrance, request)
        except TfpCasError as error:
            refusal = error
    try:
        return await anyio.to_thread.run_sync(
            _respond, entrance, route, as_json, request, form, refusal, limiter=threads
        )
    finally:
        await form.close()


async def _read_form(entrance: Entrance, request: Request) -> FormData:
    def is_signed_in() -> bool:
        if registry := entrance.open(Cookies(request, entrance).session, None):
            registry.close()
        return registry is not None

    length = request.headers.get("content-length", "")
    if "transfer-encoding" in request.headers or not length.isdecimal() or int(length) > _FORM_MAX_BYTES:
        limit = mebibytes(ARCHIVE_MAX_BYTES)
        raise usage_error(f"A form must state its size, and may hold {limit} at most. Use the command line for more.")
    if int(length) > _GUEST_FORM_MAX_BYTES and not await anyio.to_thread.run_sync(is_signed_in):
        raise SignInNeeded
    try:
        with anyio.fail_after(_FORM_SECONDS):
            return await request.form(max_files=100, max_fields=100)
    except HTTPException as error:
        raise usage_error(f"The form cannot be read. {error.detail}") from None
    except (ClientDisconnect, TimeoutError):
        raise usage_error("The form was cut short or too slow. Send it again.") from None


def _respond(
    entrance: Entrance, route: PageRoute, as_json: bool, request: Request, form: FormData, refusal: TfpCasError | None
) -> Response:
    session, visit = Cookies(request, entrance).session, None
    # A program may read the pages with its bearer token. Only a browser's session may post a form.
    grant = getattr(request.state, "grant", None)
    try:
        signed_in = entrance.open(session, grant)
        with signed_in or entrance.open_as_guest() as registry:
            visit = Visit(request, entrance, registry, registry.viewer(), session if signed_in else None, form, refusal)
            if request.method == "POST" and not refusal and (outcome := _act(visit)):
                return answer(visit, outcome, as_json=False)
            if not (signed_in or route.path == SIGN_IN_PATH or (route.for_guests and entrance.is_public)):
                raise SignInNeeded
            return answer(visit, route.view(visit, **request.path_params), as_json=as_json)
    except TfpCasError as error:
        return failure(entrance, request, visit, error, as_json=as_json)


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

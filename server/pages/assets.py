"""The stylesheets, scripts and icon. An asset's address holds its hash, so browsers keep it for good."""

from functools import cache
from hashlib import sha256
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ..diff_page.rendering import script, stylesheet
from .cross_site import protective_headers

_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


@cache
def _assets() -> dict[str, bytes]:
    own = {each.name: each.read_bytes() for each in (files(__package__) / "static").iterdir()}
    return own | {"diff.css": stylesheet().encode(), "diff.js": script().encode()}


@cache
def asset_url(name: str) -> str:
    return f"/static/{name}?{sha256(_assets()[name]).hexdigest()[:12]}"


async def _asset(request: Request) -> Response:
    name, headers = request.path_params["name"], protective_headers()
    if name not in _assets():
        return Response("There is no such file.", 404, headers, "text/plain")
    headers["Cache-Control"] = "max-age=31536000, immutable"
    return Response(_assets()[name], headers=headers, media_type=_MEDIA_TYPES[name.rpartition(".")[2]])


asset_route = Route("/static/{name}", _asset)

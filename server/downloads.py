"""The routes by which files leave: reference inputs, Skills, Contracts, Artifacts and the toolkit."""

from collections.abc import Awaitable, Callable, Iterator
from typing import IO

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response, StreamingResponse
from starlette.routing import Route

from ..reconcile import CHUNK_BYTES, ReferenceResource, Registry, TfpCasError
from .served_store import ServedStore
from .site import Site
from .uploads import refused_transfer

# Users wrote these bytes, so a browser must never run them as a page of this site.
_AS_DOWNLOAD = {
    "content-disposition": "attachment",
    "content-security-policy": "sandbox; default-src 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


def download_routes(served: ServedStore, site: Site) -> list[Route]:
    """The Guard requires a token for the path under /api/. The others check a signature."""

    async def in_turn(registry: Registry, open_file: Callable[[Registry], Response]) -> Response:
        def work() -> Response:
            with registry:
                return open_file(registry)

        return await served.turns.run(registry.user, work, compiles=False)

    async def download(request: Request) -> Response:
        terms = site.signer.verified(request.scope["path"], request.query_params)
        # Access is checked again, as the user that the URL was made for, with the abilities that they still have.
        holder = served.open(terms["user"], token_abilities=["reviewer"])
        return await in_turn(holder, lambda registry: _signed_download(registry, request.path_params["kind"], terms))

    async def get_reference(request: Request) -> Response:
        slug, include_sealed = request.query_params.get("slug"), request.query_params.get("include_sealed") == "true"

        def open_file(registry: Registry) -> Response:
            return _reference(*registry.open_reference(**request.path_params, slug=slug, include_sealed=include_sealed))

        return await in_turn(served.open_as(request.state.grant), open_file)

    async def get_toolkit(request: Request) -> Response:
        site.signer.verified(request.scope["path"], request.query_params)
        if site.toolkit is None:
            raise TfpCasError("not_found", "This server offers no wheel. Start each of a store's with --toolkit.")
        return Response(site.toolkit.content, media_type="application/zip")

    def route(path: str, endpoint: Callable[[Request], Awaitable[Response]]) -> Route:
        async def answer(request: Request) -> Response:
            try:
                return await endpoint(request)
            except TfpCasError as error:
                return refused_transfer(served, error)

        return Route(path, answer)

    return [
        route("/downloads/{kind}", download),
        route("/api/problem-revisions/{revision_id}/reference/{key}", get_reference),
        route("/toolkit/{filename}", get_toolkit),
    ]


def _signed_download(registry: Registry, kind: str, terms: dict[str, str]) -> Response:
    if kind == "reference":
        return _reference(*registry.open_reference(terms["revision_id"], terms["key"], slug=terms["slug"]))
    if kind == "artifact":
        return _file(registry.open_artifact(terms["submission_id"], terms["role"]))
    return _file(registry.open_object(terms["address"]))


def _reference(resource: ReferenceResource, stream: IO[bytes] | None) -> Response:
    response = _file(stream, resource.media_type) if stream else RedirectResponse(resource.url or "", 302)
    response.headers["x-tfp-content-hash"] = resource.content_hash
    return response


def _file(stream: IO[bytes], media_type: str = "application/octet-stream") -> Response:
    def chunks() -> Iterator[bytes]:
        with stream:
            while chunk := stream.read(CHUNK_BYTES):
                yield chunk

    return StreamingResponse(chunks(), headers=_AS_DOWNLOAD | {"content-type": media_type})

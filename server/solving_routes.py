"""The routes by which Artifacts, reference inputs, Skills and Contracts travel."""

from collections.abc import Callable, Iterator
from tempfile import SpooledTemporaryFile
from typing import IO

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Route

from ..reconcile import CHUNK_BYTES, Blob, ReferenceResource, Registry, TfpCasError
from .guard import refusal, token_needed
from .served_store import ServedStore
from .site import Site
from .tool import Call
from .transfers import receive_body

_IN_MEMORY_BYTES = 2 << 20
_STATUSES = {"forbidden": 403, "not_found": 404, "usage": 413, "quota_exceeded": 413, "invalid_package": 400}
# Users wrote these bytes, so a browser must never run them as a page of this site.
_AS_DOWNLOAD = {
    "content-disposition": "attachment",
    "content-security-policy": "sandbox; default-src 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


def solving_routes(served: ServedStore, site: Site, call_of: Callable[[Request], Call]) -> list[Route]:
    """The paths under /artifacts/ and /downloads/ check a signature, and the one under /api/ needs a token."""

    def refused(error: TfpCasError) -> Response:
        return refusal(_STATUSES.get(error.code, 503), served.without_path(error))

    def save(user: str, artifact_id: str, blob: Blob, stream: IO[bytes]) -> None:
        with served.open(user, token_abilities=()) as registry:
            registry.receive_artifact(artifact_id, blob.location, blob, stream)

    async def put_artifact(request: Request) -> Response:
        artifact_id = request.path_params["artifact_id"]
        try:
            terms = site.signer.verified(request.scope["path"], request.query_params)
            blob = Blob(terms["content_hash"], int(terms["size_bytes"]), terms["filename"])
            with SpooledTemporaryFile(_IN_MEMORY_BYTES) as stream:
                await receive_body(request, blob, stream)
                await anyio.to_thread.run_sync(save, terms["user"], artifact_id, blob, stream)
        except TfpCasError as error:
            return refused(error)
        except (ClientDisconnect, TimeoutError):
            return refusal(408, TfpCasError("io_error", "The body was cut short or too slow. Send it again."))
        return JSONResponse({"ok": True, "artifact_id": artifact_id})

    def download(request: Request) -> Response:
        try:
            terms = site.signer.verified(request.scope["path"], request.query_params)
            # Access is checked again, as the user that the URL was made for, with the abilities that they still have.
            with served.open(terms["user"], token_abilities=["reviewer"]) as registry:
                return _signed_download(registry, request.path_params["kind"], terms)
        except TfpCasError as error:
            return refused(error)

    def get_reference(request: Request) -> Response:
        if request.state.grant is None:
            return token_needed(site, request)
        slug, include_sealed = request.query_params.get("slug"), request.query_params.get("include_sealed") == "true"
        try:
            with call_of(request).registry as registry:
                return _reference(
                    *registry.open_reference(**request.path_params, slug=slug, include_sealed=include_sealed)
                )
        except TfpCasError as error:
            return refused(error)

    return [
        Route("/artifacts/{artifact_id}", put_artifact, methods=["PUT"]),
        Route("/downloads/{kind}", download),
        Route("/api/problem-revisions/{revision_id}/reference/{key}", get_reference),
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

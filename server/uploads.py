"""The routes by which files arrive, at signed URLs: a package's ZIP, and a file of an answer."""

from collections.abc import Callable
from hashlib import sha256
from tempfile import SpooledTemporaryFile
from typing import IO

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ..reconcile import PREFIX, Blob, Registry, TfpCasError
from .guard import refusal
from .served_store import ServedStore
from .site import Site

# A longer body waits on the disk.
IN_MEMORY_BYTES = 2 << 20
_PUT_SECONDS = 300
_STATUSES = {"forbidden": 403, "not_found": 404, "usage": 413, "invalid_package": 400, "quota_exceeded": 409}

# Stores a file that has arrived, under the id in its URL, and gives what the answer says of it.
_Save = Callable[[Registry, str, Blob, IO[bytes]], dict[str, str]]


def upload_routes(served: ServedStore, site: Site) -> list[Route]:
    def route(path: str, save: _Save, *, unpacks: bool) -> Route:
        async def put(request: Request) -> Response:
            def work() -> dict[str, str]:
                with served.open(terms["user"], token_abilities=()) as registry:
                    return save(registry, request.path_params["id"], blob, stream)

            try:
                terms = site.signer.verified(request.scope["path"], request.query_params)
                blob = Blob(terms["content_hash"], int(terms["size_bytes"]), terms.get("filename", "The archive"))
                with SpooledTemporaryFile(IN_MEMORY_BYTES) as stream:
                    await _receive_body(request, blob, stream)
                    saved = await served.turns.run(terms["user"], work, compiles=unpacks)
            except TfpCasError as error:
                return refused_transfer(served, error)
            except (ClientDisconnect, TimeoutError):
                return cut_short()
            return JSONResponse({"ok": True, **saved})

        return Route(path, put, methods=["PUT"])

    return [
        route("/uploads/{id}", _save_archive, unpacks=True),
        route("/artifacts/{id}", _save_artifact, unpacks=False),
    ]


def refused_transfer(served: ServedStore, error: TfpCasError) -> Response:
    return refusal(_STATUSES.get(error.code, 503), served.without_path(error))


def cut_short() -> Response:
    return refusal(408, TfpCasError("io_error", "The body was cut short or too slow. Send it again."))


def _save_archive(registry: Registry, upload_id: str, _: Blob, stream: IO[bytes]) -> dict[str, str]:
    registry.receive_archive(upload_id, stream.read())
    return {"upload_id": upload_id, "status": "uploaded"}


def _save_artifact(registry: Registry, artifact_id: str, blob: Blob, stream: IO[bytes]) -> dict[str, str]:
    registry.receive_artifact(artifact_id, blob.location, blob, stream)
    return {"artifact_id": artifact_id}


async def _receive_body(request: Request, announced: Blob, stream: IO[bytes]) -> None:
    """Leaves `stream` at its start, holding exactly the bytes that were announced."""
    cure = "Request an upload for the bytes that you send."
    too_long = TfpCasError("usage", f"The body is longer than the {announced.size:,} bytes announced. {cure}")
    if int(request.headers.get("content-length", 0)) > announced.size:
        raise too_long
    digest = sha256()
    with anyio.fail_after(_PUT_SECONDS):
        async for chunk in request.stream():
            if stream.tell() + len(chunk) > announced.size:
                raise too_long
            digest.update(chunk)
            stream.write(chunk)
    if (found := PREFIX + digest.hexdigest(), stream.tell()) != (announced.address, announced.size):
        message = f"The body is {found}, {stream.tell():,} bytes, not {announced.address}, {announced.size:,} bytes."
        raise TfpCasError("invalid_package", f"{message} {cure}")
    stream.seek(0)

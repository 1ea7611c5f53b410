"""The routes that signed URLs lead to."""

from functools import partial
from hashlib import sha256
from tempfile import SpooledTemporaryFile
from typing import IO

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ..reconcile import PREFIX, Blob, TfpCasError
from .guard import refusal
from .served_store import ServedStore
from .site import Site

_IN_MEMORY_BYTES = 2 << 20
_PUT_SECONDS = 300
_STATUSES = {"forbidden": 403, "usage": 413, "invalid_package": 400, "quota_exceeded": 409}


def transfer_routes(served: ServedStore, site: Site) -> list[Route]:
    def save(user: str, upload_id: str, stream: IO[bytes]) -> None:
        with served.open(user, token_abilities=()) as registry:
            registry.receive_archive(upload_id, stream.read())

    async def put_archive(request: Request) -> Response:
        upload_id = request.path_params["upload_id"]
        try:
            terms = site.signer.verified(request.scope["path"], request.query_params)
            archive = Blob(terms["content_hash"], int(terms["size_bytes"]), "The archive")
            with SpooledTemporaryFile(_IN_MEMORY_BYTES) as stream:
                await receive_body(request, archive, stream)
                await served.turns.run(terms["user"], partial(save, terms["user"], upload_id, stream), compiles=True)
        except TfpCasError as error:
            return refusal(_STATUSES.get(error.code, 503), served.without_path(error))
        except (ClientDisconnect, TimeoutError):
            return refusal(408, TfpCasError("io_error", "The body was cut short or too slow. Send it again."))
        return JSONResponse({"ok": True, "upload_id": upload_id, "status": "uploaded"})

    async def get_toolkit(request: Request) -> Response:
        try:
            site.signer.verified(request.scope["path"], request.query_params)
        except TfpCasError as error:
            return refusal(403, error)
        assert site.toolkit is not None, "No URL is signed without one."
        return Response(site.toolkit.content, media_type="application/zip")

    return [Route("/uploads/{upload_id}", put_archive, methods=["PUT"]), Route("/toolkit/{filename}", get_toolkit)]


async def receive_body(request: Request, archive: Blob, stream: IO[bytes]) -> None:
    """Leaves `stream` at its start, holding exactly the bytes that were announced."""
    cure = "Request an upload for the bytes that you send."
    too_long = TfpCasError("usage", f"The body is longer than the {archive.size:,} bytes announced. {cure}")
    if int(request.headers.get("content-length", 0)) > archive.size:
        raise too_long
    digest = sha256()
    with anyio.fail_after(_PUT_SECONDS):
        async for chunk in request.stream():
            if stream.tell() + len(chunk) > archive.size:
                raise too_long
            digest.update(chunk)
            stream.write(chunk)
    if (found := PREFIX + digest.hexdigest(), stream.tell()) != (archive.address, archive.size):
        message = f"The body is {found}, {stream.tell():,} bytes, not {archive.address}, {archive.size:,} bytes."
        raise TfpCasError("invalid_package", f"{message} {cure}")
    stream.seek(0)

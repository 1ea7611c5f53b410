"""POST /remote/METHOD: the calls that `--remote`, `clone` and `pull` make. The Registry says which there are."""

import logging
from contextlib import closing
from tempfile import SpooledTemporaryFile
from typing import IO

import anyio
import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from ..reconcile import ERROR, MEDIA_TYPE, Grant, TfpCasError, failure_document, frame, usage_error
from .guard import refusal
from .served_store import ServedStore
from .uploads import IN_MEMORY_BYTES, cut_short

# For each piece of a request or an answer, so that a client that has stalled gives its turn back.
_PATIENCE_SECONDS = 300


def remote_routes(served: ServedStore) -> list[Route]:
    return [Route("/remote/{method}", _RemoteCalls(served), methods=["POST"])]


class _RemoteCalls:
    def __init__(self, served: ServedStore) -> None:
        self._served = served

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        method, grant = request.path_params["method"], request.state.grant
        with SpooledTemporaryFile(IN_MEMORY_BYTES) as body:
            try:
                limit, compiles = await anyio.to_thread.run_sync(self._admit, grant, method)
                request.state.tool = method
                await _receive(request, body, limit)
            except TfpCasError as error:
                status = 403 if error.code == "forbidden" else 400
                await refusal(status, self._served.without_path(error))(scope, receive, send)
                return
            except (ClientDisconnect, TimeoutError):
                await cut_short()(scope, receive, send)
                return
            headers = [(b"content-type", MEDIA_TYPE.encode()), (b"cache-control", b"no-store")]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            answer = _Answer(request, send)
            await self._served.turns.run(grant.user, lambda: self._run(grant, method, body, answer), compiles=compiles)
        await send({"type": "http.response.body"})

    def _admit(self, grant: Grant, method: str) -> tuple[int, bool]:
        with self._served.open_as(grant) as registry:
            return registry.admit_remote_call(method)

    def _run(self, grant: Grant, method: str, body: IO[bytes], answer: "_Answer") -> None:
        """All on one thread, as a Registry must be."""
        try:
            with self._served.open_as(grant) as registry, closing(registry.answer_remote_call(method, body)) as frames:
                for each in frames:
                    if not anyio.from_thread.run(answer.send, each):
                        break
            return
        except TfpCasError as error:
            failure = self._served.without_path(error)
        except Exception:
            # The exception's text may quote anything.
            logging.getLogger(__name__).exception("%s failed", method)
            failure = TfpCasError("io_error", f"{method} failed inside the server. Its log says why.")
        anyio.from_thread.run(answer.send, frame(ERROR, msgspec.json.encode(failure_document(failure, None))))


class _Answer:
    def __init__(self, request: Request, send: Send) -> None:
        self._request, self._send = request, send

    async def send(self, data: bytes) -> bool:
        """Whether the client is still there."""
        with anyio.move_on_after(_PATIENCE_SECONDS):
            await self._send({"type": "http.response.body", "body": data, "more_body": True})
            return not await self._request.is_disconnected()
        return False


async def _receive(request: Request, body: IO[bytes], limit: int) -> None:
    too_long = usage_error(f"This call may send at most {limit >> 20:,} MiB. Send less at a time.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_long
    with anyio.fail_after(_PATIENCE_SECONDS) as scope:
        async for chunk in request.stream():
            if body.tell() + len(chunk) > limit:
                raise too_long
            body.write(chunk)
            scope.deadline = anyio.current_time() + _PATIENCE_SECONDS
    body.seek(0)

"""The body of a remote call and of its answer: a run of frames, each with a kind, a length and a hash."""

from collections.abc import Iterator
from struct import Struct
from typing import IO

from blake3 import blake3

from ...cas.errors import TfpCasError

MEDIA_TYPE = "application/x-tfp-cas-frames"
# A JSON value; a piece of a file; the start of a file, by its path; a refusal; the end of the whole.
VALUE, BYTES, FILE, ERROR, END = b"V", b"B", b"F", b"E", b"Z"

_HEADER = Struct(">cI16s")
_FRAME_MAX_BYTES = 1 << 30

Frame = tuple[bytes, bytes]


class Garbled(TfpCasError):
    def __init__(self, cause: str) -> None:
        super().__init__("io_error", f"A message between the client and the server {cause}.")


def frame(kind: bytes, payload: bytes = b"") -> bytes:
    return _HEADER.pack(kind, len(payload), _digest(kind, payload)) + payload


def read_frames(stream: IO[bytes]) -> Iterator[Frame]:
    """The frames before the last. A body that stops short of its END, or fails a hash, raises Garbled."""
    while len(header := stream.read(_HEADER.size)) == _HEADER.size:
        kind, size, digest = _HEADER.unpack(header)
        if size > _FRAME_MAX_BYTES:
            raise Garbled("has a part of more than 1 GiB")
        if len(payload := stream.read(size)) < size:
            break
        if _digest(kind, payload) != digest:
            raise Garbled("was changed on the way")
        if kind == END:
            return
        yield kind, payload
    raise Garbled("was cut short")


def _digest(kind: bytes, payload: bytes) -> bytes:
    return blake3(kind).update(payload).digest(16)

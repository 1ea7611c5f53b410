"""Bytes and their address."""

import re
from collections.abc import Callable
from hashlib import sha256
from typing import IO

from msgspec import Struct

PREFIX = "sha256:"
CHUNK_BYTES = 1 << 20
# Small enough to stay in the processor's cache between being read, hashed and written.
_HASHED_AT_ONCE = 256 << 10
# Larger objects get a file of their own: SQLite is many times slower for them.
PACKED_MAX_BYTES = 256 << 10


class Blob(Struct, array_like=True, gc=False):
    """Content that has been hashed. Without `data`, it is read again from `location` when it is needed."""

    address: str
    size: int
    location: str = ""
    data: bytes | None = None
    # The BLAKE3 hash of the very bytes that gave `address`. It confirms a copy five times as fast as SHA-256 does.
    quick_hash: bytes | None = None


def address_of(data: bytes) -> str:
    return PREFIX + sha256(data).hexdigest()


def is_address(text: str) -> bool:
    return re.fullmatch(r"sha256:[0-9a-f]{64}", text) is not None


def blob_of(data: bytes, location: str = "") -> Blob:
    return Blob(PREFIX + sha256(data).hexdigest(), len(data), location, data)


def hash_stream(stream: IO[bytes], copy_to: IO[bytes] | None = None, location: str = "") -> Blob:
    return _hash_chunks(stream, copy_to.write if copy_to else None, location)


def _hash_chunks(stream: IO[bytes], also: Callable[[bytes], object] | None, location: str) -> Blob:
    digest, size = sha256(), 0
    while chunk := stream.read(_HASHED_AT_ONCE):
        digest.update(chunk)
        size += len(chunk)
        if also:
            also(chunk)
    return Blob(PREFIX + digest.hexdigest(), size, location)


def hash_for_copying(stream: IO[bytes], location: str) -> Blob:
    """Like `hash_stream`, but the blob has a `quick_hash`."""
    from blake3 import blake3

    quick = blake3()
    blob = _hash_chunks(stream, quick.update, location)
    blob.quick_hash = quick.digest()
    return blob


def copy_matches(blob: Blob, source: IO[bytes], copy: IO[bytes]) -> bool:
    """Copy all of `source`, and say whether what was written is the blob's content."""
    if blob.quick_hash is None:
        return hash_stream(source, copy).address == blob.address
    from blake3 import blake3

    quick = blake3()
    while chunk := source.read(_HASHED_AT_ONCE):
        quick.update(chunk)
        copy.write(chunk)
    return quick.digest() == blob.quick_hash

"""Bytes and their address."""

import re
from hashlib import sha256
from typing import IO

from msgspec import Struct

PREFIX = "sha256:"
CHUNK_BYTES = 1 << 20
# Larger objects get a file of their own: SQLite is many times slower for them.
PACKED_MAX_BYTES = 256 << 10


class Blob(Struct, array_like=True, gc=False):
    """Content that has been hashed. Without `data`, it is read again from `location` when it is needed."""

    address: str
    size: int
    location: str = ""
    data: bytes | None = None


def address_of(data: bytes) -> str:
    return PREFIX + sha256(data).hexdigest()


def is_address(text: str) -> bool:
    return re.fullmatch(r"sha256:[0-9a-f]{64}", text) is not None


def blob_of(data: bytes, location: str = "") -> Blob:
    return Blob(address_of(data), len(data), location, data)


def hash_stream(stream: IO[bytes], copy_to: IO[bytes] | None = None, location: str = "") -> Blob:
    digest, size = sha256(), 0
    while chunk := stream.read(CHUNK_BYTES):
        digest.update(chunk)
        size += len(chunk)
        if copy_to:
            copy_to.write(chunk)
    return Blob(PREFIX + digest.hexdigest(), size, location)

"""The bytes of a file, a gzip file or a pipe."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase, BufferedRandom, BufferedReader

from ....cas.blob import CHUNK_BYTES
from ....cas.errors import TfpCasError

_HEAD_BYTES = 4096


def is_gzip(raw: BufferedReader | BufferedRandom) -> bool:
    # A pipe may show only one byte, and no text starts with this one.
    return raw.peek(1).startswith(b"\x1f")


class ByteStream:
    def __init__(self, name: str, raw: BufferedReader | BufferedRandom) -> None:
        self.name, self._raw = name, raw
        self._first_byte = raw.tell() if raw.seekable() else None
        self.is_gzip = is_gzip(raw)
        if self.is_gzip:
            # Its checksum comes last, which is too late once altered text has been published.
            with self.decompressing(), suppress(EOFError), self.rewound() as stream:
                while stream.read(CHUNK_BYTES):
                    pass

    def head(self) -> bytes:
        """The first bytes. Of a pipe, only those that can be seen without taking them."""
        if self._first_byte is None:
            return self._raw.peek(1)
        with self.decompressing(), suppress(EOFError):
            return self.rewound().read(_HEAD_BYTES)
        return b""

    def rewound(self) -> BufferedIOBase:
        """Reading it raises EOFError where gzip data is cut short."""
        if self._first_byte is not None:
            self._raw.seek(self._first_byte)
        return gzip.GzipFile(fileobj=self._raw, mode="rb") if self.is_gzip else self._raw

    def progress(self) -> tuple[int, int]:
        return (self._raw.tell(), os.fstat(self._raw.fileno()).st_size) if self._raw.seekable() else (0, 0)

    @contextmanager
    def decompressing(self) -> Iterator[None]:
        try:
            yield
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            cause = str(error).partition(" (")[0]  # What follows quotes the file.
            raise TfpCasError("check_failed", f"{self.name} is damaged ({cause}). Get a sound copy.") from None

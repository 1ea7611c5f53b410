"""Large objects that are kept on another machine. Each is checked in a temporary file, on its way there and back."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from hashlib import sha256
from tempfile import TemporaryFile
from typing import IO

from ..backend import Opener
from ..blob import PREFIX, Blob, hash_stream
from ..errors import TfpCasError, damaged
from ..large_objects import changed_while_read

_TRANSFERS = 6


class RemoteObjects(ABC):
    """A subclass moves the bytes. Its methods are called from several threads."""

    def __init__(self) -> None:
        # Uploaded or checked before this writer's turn.
        self._written_ahead: set[str] = set()

    @abstractmethod
    def _download(self, address: str) -> Iterable[bytes]:
        """Nothing, if there is no such object."""

    @abstractmethod
    def _upload(self, address: str, checked: IO[bytes]) -> None: ...

    @abstractmethod
    def _size(self, address: str) -> int | None: ...

    def open(self, address: str) -> IO[bytes]:
        with ExitStack() as on_failure:
            copy, digest = on_failure.enter_context(TemporaryFile()), sha256()
            for chunk in self._download(address):
                digest.update(chunk)
                copy.write(chunk)
            if PREFIX + digest.hexdigest() != address:
                raise damaged(f"Object {address}" if copy.tell() else f"Object {address} (its bytes are missing)")
            copy.seek(0)
            on_failure.pop_all()
        return copy

    def size_if_sound(self, address: str) -> int | None:
        try:
            with self.open(address) as stream:
                return stream.seek(0, os.SEEK_END)
        except TfpCasError as error:
            # A server that cannot be reached says nothing about the object.
            if error.code != "corrupt_object":
                raise
            return None

    def write_ahead(self, blobs: Sequence[Blob], opener: Opener) -> None:
        _in_parallel(lambda blob: self._write(blob, opener), blobs)
        self._written_ahead.update(blob.address for blob in blobs)

    def write(self, blobs: Sequence[Blob], opener: Opener) -> None:
        _in_parallel(lambda blob: self._write(blob, opener), blobs)
        self._written_ahead.difference_update(blob.address for blob in blobs)

    def _write(self, blob: Blob, opener: Opener) -> None:
        # Even one that was written ahead is looked for: gc may have had its turn since, and taken it.
        size_of = self._size if blob.address in self._written_ahead else self.size_if_sound
        if size_of(blob.address) == blob.size:
            return
        with opener(blob) as source, TemporaryFile() as copy:
            if hash_stream(source, copy).address != blob.address:
                raise changed_while_read(blob)
            copy.seek(0)
            self._upload(blob.address, copy)


def _in_parallel(action: Callable[[Blob], None], blobs: Sequence[Blob]) -> None:
    pool = ThreadPoolExecutor(_TRANSFERS)
    try:
        list(pool.map(action, blobs))
    finally:
        pool.shutdown(cancel_futures=True)

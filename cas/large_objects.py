"""Large objects: one file each, named by its hash."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

from . import durable
from .blob import PREFIX, Blob, hash_stream
from .errors import TfpCasError, damaged

Opener = Callable[[Blob], IO[bytes]]

# More than the cores: a thread that waits on a sync uses none.
_WRITERS = 6


def changed_while_read(blob: Blob) -> TfpCasError:
    return TfpCasError(
        "io_error", f"{blob.location} changed while it was being read. Nothing was stored; run the command again."
    )


class LargeObjects:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder = folder
        self._scratch = scratch

    def path(self, address: str) -> Path:
        digits = address.removeprefix(PREFIX)
        return self.folder / digits[:2] / digits

    def open(self, address: str) -> IO[bytes]:
        """The object's file, checked to its end before any of it is handed over."""
        try:
            stream = self.path(address).open("rb")
        except FileNotFoundError:
            raise damaged(f"Object {address} (its file is missing)") from None
        try:
            if hash_stream(stream).address != address:
                raise damaged(f"Object {address}")
            stream.seek(0)
        except BaseException:
            stream.close()
            raise
        return stream

    def is_sound(self, address: str) -> bool:
        try:
            self.open(address).close()
        except TfpCasError:
            return False
        return True

    def write(self, blobs: Sequence[Blob], opener: Opener) -> None:
        """Make each blob durable under its name, replacing a damaged copy."""
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(_WRITERS) as pool:
            try:
                list(pool.map(lambda blob: self._write(blob, opener), blobs))
            except BaseException:
                pool.shutdown(cancel_futures=True)
                raise
            # Also for a file found in place: the writer that left it may have died before this step.
            list(pool.map(durable.sync_folder, {self.path(blob.address).parent for blob in blobs}))
        durable.sync_folder(self.folder)

    def _write(self, blob: Blob, opener: Opener) -> None:
        if self.is_sound(blob.address):
            return
        target = self.path(blob.address)
        target.parent.mkdir(exist_ok=True)
        with opener(blob) as source, durable.replacing(target, self._scratch) as copy:
            if hash_stream(source, copy).address != blob.address:
                raise changed_while_read(blob)

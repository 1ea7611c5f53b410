"""Large objects: one file each, named by its hash."""

import errno
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from . import durable
from .backend import Opener as Opener
from .blob import PREFIX, Blob, copy_matches, hash_stream, is_address
from .errors import TfpCasError, damaged

# More than the cores: a thread that waits on a sync uses none.
_WRITERS = 6


def changed_while_read(blob: Blob) -> TfpCasError:
    return TfpCasError(
        "io_error", f"{blob.location} changed while it was being read. Nothing was stored; run the command again."
    )


class LargeFiles:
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

    def size_if_sound(self, address: str) -> int | None:
        try:
            with self.open(address) as stream:
                return stream.seek(0, os.SEEK_END)
        except TfpCasError:
            return None
        except OSError as error:
            # A bad sector is damage, and can be healed. Any other error says nothing about the file.
            if error.errno == errno.EIO:
                return None
            raise

    def addresses(self) -> list[str]:
        """Of the files that are there, whether or not the database lists them."""
        named = {PREFIX + path.name: path for path in self.folder.glob("*/*")}
        return [address for address, path in named.items() if is_address(address) and path == self.path(address)]

    def describe(self, address: str) -> tuple[str, int]:
        path, size = self.path(address), 0
        with suppress(FileNotFoundError):
            size = path.lstat().st_size
        return path.relative_to(self.folder.parent).as_posix(), size

    def remove(self, addresses: Iterable[str]) -> None:
        for path in map(self.path, addresses):
            path.unlink(missing_ok=True)
            with suppress(OSError):
                path.parent.rmdir()

    def claim(self) -> None:
        """A copy of the folder has its own copy of them."""

    def close(self) -> None:
        """No file is kept open."""

    def write_ahead(self, blobs: Sequence[Blob], opener: Opener) -> None:
        """Nothing: only during its turn are a writer's unfinished files safe from gc."""

    def write(self, blobs: Sequence[Blob], opener: Opener) -> None:
        """Make each blob durable under its name, replacing a damaged copy."""
        from concurrent.futures import ThreadPoolExecutor

        # A copy made by a tool that drops empty folders is still a whole store.
        if not self.folder.exists():
            self.folder.mkdir()
            durable.sync_folder(self.folder.parent)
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
        if self.size_if_sound(blob.address) == blob.size:
            return
        target = self.path(blob.address)
        target.parent.mkdir(exist_ok=True)
        with opener(blob) as source, durable.replacing(target, self._scratch) as copy:
            if not copy_matches(blob, source, copy):
                raise changed_while_read(blob)

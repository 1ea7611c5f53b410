"""A package in a folder on disk."""

import errno
import os
from collections.abc import Iterable
from pathlib import Path
from stat import S_ISREG
from typing import IO

from ...cas.blob import PACKED_MAX_BYTES, Blob, blob_of, hash_stream
from ...cas.large_objects import changed_while_read
from .file_tree import FILE, FOLDER, FileTree, Kind, Listing, TooLarge, normal_name

# Something else may take a file's place between the listing and the read, so neither follow it nor wait on it.
_READ_FLAGS = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


class FolderTree(FileTree):
    def __init__(self, folder: Path, *, keep_bytes: int = 0) -> None:
        """Up to `keep_bytes` of small files stay in memory, to save reading them again when they are stored."""
        self.folder = folder.absolute()
        self.keep_bytes = keep_bytes
        # When set, it gathers what each file and folder looked like just before it was read.
        self.trace: dict[str, os.stat_result] | None = None
        self._root = os.path.join(self.folder, "")
        self._spellings: dict[str, str] = {}

    def list(self, folder: str) -> Listing:
        place = self._place(folder[:-1])
        if self.trace is not None:
            self.trace[place] = os.lstat(place)
        listing: Listing = {}
        with os.scandir(place) as entries:
            for entry in entries:
                name = entry.name
                if name[0] == ".":
                    continue
                if entry.is_file(follow_symlinks=False):
                    kind = FILE
                else:
                    kind = FOLDER if entry.is_dir(follow_symlinks=False) else Kind.SPECIAL
                if not name.isascii() or "\\" in name:
                    name, portable = normal_name(name)
                    kind = kind if portable else Kind.MISNAMED
                    if name != entry.name:
                        self._spellings[folder + name] = entry.name
                listing[name] = Kind.COLLISION if name in listing else kind
        return listing

    def read(self, path: str, limit: int | None, *, whole: bool) -> Blob:
        place = self._place(path)
        descriptor = os.open(place, _READ_FLAGS)
        try:
            status = os.fstat(descriptor)
            size = status.st_size
            if not S_ISREG(status.st_mode):
                raise OSError(errno.EINVAL, "Not a regular file")
            if limit is not None and size > limit:
                raise TooLarge(size)
            if self.trace is not None:
                self.trace[place] = status
            if whole or size <= PACKED_MAX_BYTES:
                blob = blob_of(os.read(descriptor, size + 1), path)
            else:
                with open(descriptor, "rb", buffering=0, closefd=False) as stream:
                    blob = hash_stream(stream, location=path)
        finally:
            os.close(descriptor)
        if blob.size != size:
            raise changed_while_read(blob)
        return blob

    def open(self, blob: Blob) -> IO[bytes]:
        if not os.path.lexists(self._place(blob.location)):
            # Another process may have done the listing, and with it learned how the names are spelled on disk.
            names = blob.location.split("/")
            for depth in range(len(names)):
                self.list("".join(f"{name}/" for name in names[:depth]))
        return open(os.open(self._place(blob.location), _READ_FLAGS), "rb")

    def release(self, blobs: Iterable[Blob]) -> None:
        for blob in blobs:
            if blob.data is not None:
                self.keep_bytes -= blob.size
                if self.keep_bytes < 0:
                    blob.data = None

    def path_of(self, path: str) -> Path:
        """Where a listed file is on disk."""
        return Path(self._place(path))

    def _place(self, path: str) -> str:
        if not self._spellings:
            return self._root + path
        names = path.split("/")
        spelled = (self._spellings.get("/".join(names[:depth]), name) for depth, name in enumerate(names, 1))
        return self._root + "/".join(spelled)

"""A package in a folder on disk."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_ISREG
from typing import IO

from ...cas.blob import PACKED_MAX_BYTES, Blob, blob_of, hash_for_copying, hash_stream
from ...cas.errors import TfpCasError
from ...cas.large_objects import changed_while_read
from .file_tree import FILE, FOLDER, PROBLEM_FILES, FileTree, Kind, Listing, TooLarge, normal_name
from .limits import BINDINGS_MAX

_AHEAD_MAX_BYTES = 8 << 20
# Something else may take a file's place between the listing and the read, so neither follow it nor wait on it.
_READ_FLAGS = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


class FolderTree(FileTree):
    def __init__(self, folder: Path, *, keep_bytes: int = 0) -> None:
        """Up to `keep_bytes` of small files stay in memory, to save reading them again when they are stored."""
        self.folder = folder.absolute()
        self.keep_bytes = keep_bytes
        self._will_be_stored = keep_bytes > 0
        # When set, it gathers what each file and folder looked like just before it was first read.
        self.statuses: dict[str, os.stat_result] | None = None
        # The paths asked for since this was last emptied, while `statuses` is set.
        self.asked: list[str] = []
        self._listed_ahead: dict[str, Listing] = {}
        self._read_ahead: dict[str, Blob] = {}
        self._root = os.path.join(self.folder, "")
        self._spellings: dict[str, str] = {}

    @contextmanager
    def reading_ahead(self, folders: Iterable[str]) -> Iterator[None]:
        """Read these Problem folders' usual files now: system calls cost far less in one run than amid other work."""
        listed, read, room = self._listed_ahead, self._read_ahead, _AHEAD_MAX_BYTES
        # Whatever fails here is met again when it is asked for, and reported then.
        with suppress(OSError, TooLarge, TfpCasError):
            for folder in folders:
                listing = listed[folder] = self._list(folder)
                paths = [folder + name for name in PROBLEM_FILES if listing.get(name) is FILE]
                if listing.get("reference") is FOLDER:
                    inner = f"{folder}reference/"
                    listing = listed[inner] = self._list(inner)
                    paths += [inner + name for name, kind in listing.items() if kind is FILE][:BINDINGS_MAX]
                for path in paths:
                    blob = read[path] = self._read(path, min(room, PACKED_MAX_BYTES), whole=False)
                    room -= blob.size
        try:
            yield
        finally:
            listed.clear()
            read.clear()

    def list(self, folder: str) -> Listing:
        if self.statuses is not None:
            self.asked.append(folder)
        return self._listed_ahead.pop(folder, None) or self._list(folder)

    def read(self, path: str, limit: int | None, *, whole: bool) -> Blob:
        if self.statuses is not None:
            self.asked.append(path)
        blob = self._read_ahead.pop(path, None)
        return blob if blob and (limit is None or blob.size <= limit) else self._read(path, limit, whole=whole)

    def _list(self, folder: str) -> Listing:
        place = self.place(folder[:-1])
        if self.statuses is not None:
            self.statuses.setdefault(folder, os.lstat(place))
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

    def _read(self, path: str, limit: int | None, *, whole: bool) -> Blob:
        descriptor = os.open(self.place(path), _READ_FLAGS)
        try:
            status = os.fstat(descriptor)
            size = status.st_size
            if not S_ISREG(status.st_mode):
                raise OSError(errno.EINVAL, "Not a regular file")
            if limit is not None and size > limit:
                raise TooLarge(size)
            if self.statuses is not None:
                self.statuses.setdefault(path, status)
            if whole or size <= PACKED_MAX_BYTES:
                blob = blob_of(os.read(descriptor, size + 1), path)
            else:
                with open(descriptor, "rb", buffering=0, closefd=False) as stream:
                    blob = (
                        hash_for_copying(stream, path) if self._will_be_stored else hash_stream(stream, location=path)
                    )
        finally:
            os.close(descriptor)
        if blob.size != size:
            raise changed_while_read(blob)
        return blob

    def open(self, blob: Blob) -> IO[bytes]:
        if not os.path.lexists(self.place(blob.location)):
            # Another process may have done the listing, and with it learned how the names are spelled on disk.
            names = blob.location.split("/")
            for depth in range(len(names)):
                self.list("".join(f"{name}/" for name in names[:depth]))
        return open(os.open(self.place(blob.location), _READ_FLAGS), "rb")

    def release(self, blobs: Iterable[Blob]) -> None:
        for blob in blobs:
            if blob.data is not None:
                self.keep_bytes -= blob.size
                if self.keep_bytes < 0:
                    blob.data = None

    def path_of(self, path: str) -> Path:
        """Where a listed file is on disk."""
        return Path(self.place(path))

    def place(self, path: str) -> str:
        if not self._spellings:
            return self._root + path
        names = path.split("/")
        spelled = (self._spellings.get("/".join(names[:depth]), name) for depth, name in enumerate(names, 1))
        return self._root + "/".join(spelled)

"""An upload's own copy of its package."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby
from tempfile import SpooledTemporaryFile
from typing import IO, TypeVar

import msgspec
from msgspec import Struct

from ...cas.blob import CHUNK_BYTES, PACKED_MAX_BYTES, Blob, blob_of, hash_stream
from ...cas.objects import Objects
from ...cas.pages import in_pages
from ...cas.trees import TreeEntry, stream_tree
from ..model.findings import Finding
from ..model.records import Upload
from ..package.compile import Package
from ..package.file_tree import FOLDER, PROBLEM_FILES, FileTree, Listing, MappingTree, TooLarge, problem_folder_of
from ..package.limits import LFS_POINTER_MAX_BYTES
from ..package.spool import Spool

_AHEAD_MAX_BYTES = 32 << 10
_SAVED_TOGETHER = 5000
# Roughly what an entry takes in memory, with its part of the encoded tree.
_ENTRY_BYTES = 1000

T = TypeVar("T")


class Inventory(Struct):
    """What a saved tree cannot show: notes on the files left out of it, and which of its objects are sealed."""

    notes: list[Finding]
    sealed: list[str]


class SavedTree(FileTree):
    """The files of a saved upload."""

    def __init__(self, objects: Objects, entries: Iterable[TreeEntry]) -> None:
        self._objects, self._entries = objects, entries
        self._open = _Listed([])
        self._loaded: dict[str, bytes] = {}

    @cached_property
    def _sorted(self) -> "_ByFolder":
        """Made on first use, since a package that is already compiled only opens its files by their hashes."""
        return _ByFolder(self._entries)

    @contextmanager
    def reading_ahead(self, folders: Sequence[str]) -> Iterator[None]:
        self._open = self._sorted.listed([folder for folder in folders if folder])
        usual = (each for each in self._open.entries.values() if each.size_bytes <= _AHEAD_MAX_BYTES)
        wanted = {
            each.content_hash
            for each in usual
            if each.size_bytes <= LFS_POINTER_MAX_BYTES or each.path.endswith(PROBLEM_FILES)
        }
        self._loaded = self._objects.read_small(wanted)
        yield

    def list(self, folder: str) -> Listing:
        listing = dict(self._holding(folder).listing(folder))
        if folder == "" and self._sorted.folders:
            listing["problems"] = FOLDER
        elif folder == "problems/":
            listing.update(dict.fromkeys((each[len(folder) : -1] for each in self._sorted.folders), FOLDER))
        return listing

    def read(self, path: str, limit: int | None, *, whole: bool) -> Blob:
        entry = self._holding(path).entries[path]
        if limit is not None and entry.size_bytes > limit:
            raise TooLarge(entry.size_bytes)
        data = self._loaded.get(entry.content_hash)
        # The reader must see a small file's bytes, to tell whether it is a Git LFS pointer.
        if data is None and (whole or entry.size_bytes <= LFS_POINTER_MAX_BYTES):
            data = self._objects.read(entry.content_hash)
        return Blob(entry.content_hash, entry.size_bytes, path, data)

    def open(self, blob: Blob) -> IO[bytes]:
        # Large objects are opened on other threads, which may not use the database.
        return (self._objects.large if blob.size > PACKED_MAX_BYTES else self._objects).open(blob.address)

    def release(self, blobs: Iterable[Blob]) -> None:
        for blob in blobs:
            blob.data = None

    def _holding(self, path: str) -> "_Listed":
        if not (folder := problem_folder_of(path)):
            return self._sorted.root
        if not self._open.listing(folder):
            self._open = self._sorted.listed([folder])
        return self._open


class _ByFolder:
    """A saved tree's entries. Those of each Problem folder wait in a spool until that folder is read."""

    def __init__(self, entries: Iterable[TreeEntry]) -> None:
        self._of_folders: Spool[list[TreeEntry]] = Spool(list[TreeEntry], lambda some: _ENTRY_BYTES * len(some))
        self.folders: dict[str, int] = {}
        at_root: list[TreeEntry] = []
        # The entries are in the order of their paths, so those of one folder are together.
        for folder, some in groupby(entries, key=lambda entry: problem_folder_of(entry.path)):
            if folder:
                self.folders[folder] = len(self._of_folders)
                self._of_folders.append(list(some))
            else:
                at_root += some
        self.root = _Listed(at_root)

    def listed(self, folders: Iterable[str]) -> "_Listed":
        return _Listed(entry for folder in folders for entry in self._of_folders[self.folders[folder]])


class _Listed(MappingTree):
    """Some of a saved tree's entries, by path and by folder."""

    def __init__(self, entries: Iterable[TreeEntry]) -> None:
        self.entries = {entry.path: entry for entry in entries}
        super().__init__(dict.fromkeys(self.entries, b""))

    def listing(self, folder: str) -> Listing:
        return self._folders.get(folder, {})


def save_files(objects: Objects, upload: Upload, package: Package) -> None:
    # A large package's tree is too long to build in memory.
    with SpooledTemporaryFile(CHUNK_BYTES) as tree:
        separator = b"["
        for page in in_pages(package.files_in_order(), _SAVED_TOGETHER):
            if not isinstance(package.tree, SavedTree):
                objects.put(page, package.tree.open)
            entries = msgspec.json.encode([TreeEntry(blob.address, blob.location, blob.size) for blob in page])
            tree.write(separator + entries[1:-1])
            separator = b","
        tree.write(b"]")
        tree.seek(0)
        blob = hash_stream(tree)
        tree.seek(0)
        objects.put([blob], lambda _: tree)
    sealed = sorted({blob.address for problem in package.problems.special for blob in problem.sealed.values()})
    upload.tree, upload.inventory = blob.address, save_record(objects, Inventory(package.notes, sealed))


def saved_tree(objects: Objects, upload: Upload) -> FileTree:
    if upload.archive:
        from ..package.archive import unpack

        return unpack(objects.read(upload.archive))
    return SavedTree(objects, stream_tree(objects.read(upload.tree or "")))


def save_record(objects: Objects, record: Struct) -> str:
    blob = blob_of(msgspec.json.encode(record))
    objects.put([blob])
    return blob.address


def load_record(objects: Objects, address: str, record_type: type[T]) -> T:
    return msgspec.json.decode(objects.read(address), type=record_type)

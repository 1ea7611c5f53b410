"""An upload's own copy of its package."""

from collections.abc import Sequence
from typing import IO, TypeVar

import msgspec
from msgspec import Struct

from ...cas.blob import PACKED_MAX_BYTES, Blob, blob_of
from ...cas.objects import Objects
from ...cas.trees import TreeEntry, read_tree, tree_of
from ..model.findings import Finding
from ..model.records import Upload
from ..package.compile import Package
from ..package.file_tree import FileTree, MappingTree, TooLarge

_READ_WHOLE = ("problem.json", "statement.md")

T = TypeVar("T")


class Inventory(Struct):
    """What a saved tree cannot show: notes on the files left out of it, and which of its objects are sealed."""

    notes: list[Finding]
    sealed: list[str]


class SavedTree(MappingTree):
    def __init__(self, objects: Objects, entries: Sequence[TreeEntry]) -> None:
        super().__init__({entry.path: b"" for entry in entries})
        self._objects = objects
        self._entries = {entry.path: entry for entry in entries}
        self._loaded = objects.read_small({entry.content_hash for entry in entries if entry.path.endswith(_READ_WHOLE)})

    def read(self, path: str, limit: int | None, *, whole: bool) -> Blob:
        entry = self._entries[path]
        if limit is not None and entry.size_bytes > limit:
            raise TooLarge(entry.size_bytes)
        data = self._loaded.get(entry.content_hash)
        if data is None and whole:
            data = self._objects.read(entry.content_hash)
        return Blob(entry.content_hash, entry.size_bytes, path, data)

    def open(self, blob: Blob) -> IO[bytes]:
        # Large objects are opened on other threads, which may not use the database.
        return (self._objects.large if blob.size > PACKED_MAX_BYTES else self._objects).open(blob.address)


def save_files(objects: Objects, upload: Upload, package: Package) -> None:
    files = package.files
    tree = tree_of(files)
    objects.put([*files.values(), tree], package.tree.open)
    sealed = sorted({blob.address for problem in package.problems for blob in problem.sealed.values()})
    upload.tree, upload.inventory = tree.address, save_record(objects, Inventory(package.notes, sealed))


def saved_tree(objects: Objects, upload: Upload) -> FileTree:
    if upload.archive:
        from ..package.archive import unpack

        return unpack(objects.read(upload.archive))
    return SavedTree(objects, read_tree(objects.read(upload.tree or "")))


def save_record(objects: Objects, record: Struct) -> str:
    blob = blob_of(msgspec.json.encode(record))
    objects.put([blob])
    return blob.address


def load_record(objects: Objects, address: str, record_type: type[T]) -> T:
    return msgspec.json.decode(objects.read(address), type=record_type)

"""The files of a ZIP that has been checked: some in memory, and the rest still zipped."""

from collections.abc import Iterable, Mapping
from typing import IO
from zipfile import ZipFile, ZipInfo

from msgspec import Struct

from ...cas.blob import Blob
from .file_tree import MappingTree, TooLarge, normal_name
from .limits import LFS_POINTER_MAX_BYTES


class Zipped(Struct):
    archive: ZipFile
    entry: ZipInfo
    address: str
    size: int


class ArchiveTree(MappingTree):
    def __init__(self, contents: Mapping[str, bytes | Zipped]) -> None:
        super().__init__({name: each if isinstance(each, bytes) else b"" for name, each in contents.items()})
        self._zipped = {normal_name(name)[0]: each for name, each in contents.items() if isinstance(each, Zipped)}

    def read(self, path: str, limit: int | None, *, whole: bool) -> Blob:
        zipped = self._zipped.get(path)
        if zipped is None:
            return super().read(path, limit, whole=whole)
        if limit is not None and zipped.size > limit:
            raise TooLarge(zipped.size)
        # The reader must see a small file's bytes, to tell whether it is a Git LFS pointer.
        data = zipped.archive.read(zipped.entry) if whole or zipped.size <= LFS_POINTER_MAX_BYTES else None
        return Blob(zipped.address, zipped.size, path, data)

    def open(self, blob: Blob) -> IO[bytes]:
        zipped = self._zipped.get(blob.location)
        return zipped.archive.open(zipped.entry) if zipped else super().open(blob)

    def release(self, blobs: Iterable[Blob]) -> None:
        for blob in blobs if self._zipped else ():
            if blob.location in self._zipped:
                blob.data = None

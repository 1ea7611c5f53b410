"""A package whose small files are in memory, and whose other files are fetched only when they are read."""

from collections.abc import Callable, Iterable, Mapping
from typing import IO

from msgspec import Struct

from ...cas.blob import PACKED_MAX_BYTES, Blob, blob_of, hash_stream
from ..package.file_tree import Kind, MappingTree, TooLarge, normal_name


class Deferred(Struct, gc=False):
    """`address` is given if it is known without reading the file."""

    size: int
    open: Callable[[], IO[bytes]]
    address: str | None = None


class DeferredTree(MappingTree):
    def __init__(self, files: Mapping[str, bytes | Deferred], special: Iterable[str] = ()) -> None:
        """`special` has the paths of symlinks and the like, which a package may not read."""
        super().__init__({path: each if isinstance(each, bytes) else b"" for path, each in files.items()})
        self._deferred = {normal_name(path)[0]: each for path, each in files.items() if isinstance(each, Deferred)}
        for path in special:
            self._enter(normal_name(path)[0], Kind.SPECIAL)

    def read(self, path: str, limit: int | None, *, whole: bool) -> Blob:
        if (deferred := self._deferred.get(path)) is None:
            return super().read(path, limit, whole=whole)
        if limit is not None and deferred.size > limit:
            raise TooLarge(deferred.size)
        if deferred.address and not whole:
            return Blob(deferred.address, deferred.size, path)
        with deferred.open() as stream:
            is_kept = whole or deferred.size <= PACKED_MAX_BYTES
            return blob_of(stream.read(), path) if is_kept else hash_stream(stream, location=path)

    def open(self, blob: Blob) -> IO[bytes]:
        deferred = self._deferred.get(blob.location)
        return deferred.open() if deferred else super().open(blob)

"""The uploaded shards of one package, read as the whole package again."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import IO

from msgspec.structs import replace

from ...cas.blob import Blob
from ...cas.errors import usage_error
from ..model.findings import quoted
from ..package.file_tree import FOLDER, FileTree, MappingTree, TooLarge

_JOINED_MAX_FILES = 1_000_000


class JoinedTree(MappingTree):
    """Each of `shards` opens one shard. A file that several hold, as all do the root's, must be the same in each."""

    def __init__(self, shards: Sequence[Callable[[], FileTree]]) -> None:
        self._shard = lru_cache(maxsize=2)(lambda number: shards[number]())
        self._found: dict[str, tuple[int, Blob]] = {}
        for number in range(len(shards)):
            for path in _paths(self._shard(number)):
                self._take(number, path)
        super().__init__(dict.fromkeys(self._found, b""))

    def read(self, path: str, limit: int | None, *, whole: bool) -> Blob:
        number, blob = self._found[path]
        if limit is not None and blob.size > limit:
            raise TooLarge(blob.size)
        return self._shard(number).read(path, None, whole=whole)

    def open(self, blob: Blob) -> IO[bytes]:
        number, found = self._found[blob.location]
        return self._shard(number).open(found)

    def _take(self, number: int, path: str) -> None:
        shard = self._shard(number)
        blob = shard.read(path, None, whole=False)
        if earlier := self._found.get(path):
            if earlier[1].address != blob.address:
                raise usage_error(f"These uploads are not shards of one package: they differ in {quoted(path)}.")
            return
        # Each shard's Problems are compiled from the shard itself, so few files are read from here.
        self._found[path] = number, replace(blob, data=None)
        if len(self._found) > _JOINED_MAX_FILES:
            limit = f"the {_JOINED_MAX_FILES:,} files that a server compares at once"
            raise usage_error(f"This package is past {limit}. Send it in parts, with --select.")


def _paths(tree: FileTree) -> Iterator[str]:
    folders = [""]
    while folders:
        folder = folders.pop()
        for name, kind in tree.list(folder).items():
            if kind is FOLDER:
                folders.append(f"{folder}{name}/")
            else:
                yield folder + name

"""The uploaded shards of one package, read as the whole package again."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from io import BytesIO
from typing import IO

from msgspec.structs import replace

from ...cas.blob import Blob
from ...cas.errors import usage_error
from ..model.findings import quoted
from ..package.file_tree import FOLDER, FileTree, MappingTree, TooLarge
from ..package.limits import mebibytes

# A larger file stays in its archive, which is unpacked again if the file's bytes are needed.
_HELD_FILE_MAX_BYTES = 64 << 10
# What compiling keeps of every Problem, whatever its size.
_READ_WHOLE = ("problem.json", "statement.md")
_JOINED_MAX_FILES, _JOINED_MAX_BYTES = 1_000_000, 1 << 30
_CURE = "Send it in parts, with --select."


class JoinedTree(MappingTree):
    """Each of `shards` opens one shard. A file that several hold, as all do the root's, must be the same in each."""

    def __init__(self, shards: Sequence[Callable[[], FileTree]]) -> None:
        self._shard = lru_cache(maxsize=2)(lambda number: shards[number]())
        self._found: dict[str, tuple[int, Blob]] = {}
        self._held_bytes = 0
        for number in range(len(shards)):
            for path in _paths(self._shard(number)):
                self._take(number, path)
        super().__init__(dict.fromkeys(self._found, b""))

    def shard_of(self, path: str) -> int:
        """The position of the first shard that holds this file."""
        return self._found[path][0]

    def read(self, path: str, limit: int | None, *, whole: bool) -> Blob:
        number, blob = self._found[path]
        if limit is not None and blob.size > limit:
            raise TooLarge(blob.size)
        return self._shard(number).read(path, None, whole=True) if whole and blob.data is None else replace(blob)

    def open(self, blob: Blob) -> IO[bytes]:
        number, found = self._found[blob.location]
        return self._shard(number).open(found) if found.data is None else BytesIO(found.data)

    def _take(self, number: int, path: str) -> None:
        shard = self._shard(number)
        blob = shard.read(path, None, whole=False)
        if earlier := self._found.get(path):
            if earlier[1].address != blob.address:
                raise usage_error(f"These uploads are not shards of one package: they differ in {quoted(path)}.")
            return
        if blob.size <= _HELD_FILE_MAX_BYTES or path.endswith(_READ_WHOLE):
            self._held_bytes += blob.size
            if blob.data is None:
                blob = shard.read(path, None, whole=True)
        else:
            blob.data = None
        self._found[path] = number, blob
        if len(self._found) > _JOINED_MAX_FILES or self._held_bytes > _JOINED_MAX_BYTES:
            limits = f"{_JOINED_MAX_FILES:,} files, or {mebibytes(_JOINED_MAX_BYTES)} of statements and small files"
            raise usage_error(f"This package is past what a server compares at once: {limits}. {_CURE}")


def _paths(tree: FileTree) -> Iterator[str]:
    folders = [""]
    while folders:
        folder = folders.pop()
        for name, kind in tree.list(folder).items():
            if kind is FOLDER:
                folders.append(f"{folder}{name}/")
            else:
                yield folder + name

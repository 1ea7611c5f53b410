"""Which shards of a folder have been published to one store. Losing this only makes the next draft slower."""

import shutil
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from ...cas.durable import replacing
from ..package.file_tree import FileTree
from ..package.folder_tree import FolderTree
from ..publish.receipt import ShardResult
from .shard import Shard


class ShardRecord(Struct):
    store_id: str
    slugs: list[str]
    content_hash: str
    state_hash: str
    published_at: str
    result: ShardResult


class ResumeState:
    """One file for each shard, so that recording one does not rewrite the rest. A ZIP or a mapping keeps none."""

    def __init__(self, tree: FileTree, store_id: str) -> None:
        self._store_id = store_id
        self._folder = tree.folder / ".tfp" / "cas" / store_id if isinstance(tree, FolderTree) else None

    def forget(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def find(self, shard: Shard) -> ShardRecord | None:
        """The record of this very shard, with these very files."""
        if self._folder:
            with suppress(OSError, ValueError):
                record = msgspec.json.decode(_file(self._folder, shard).read_bytes(), type=ShardRecord)
                if (record.store_id, record.content_hash) == (self._store_id, shard.content_hash):
                    return record
        return None

    def record(self, shard: Shard, state_hash: str, published_at: str, result: ShardResult) -> None:
        if self._folder:
            record = ShardRecord(self._store_id, shard.slugs, shard.content_hash, state_hash, published_at, result)
            with suppress(OSError):
                self._folder.mkdir(parents=True, exist_ok=True)
                for file, content in (
                    (self._folder.parent / ".gitignore", b"*\n"),
                    (_file(self._folder, shard), msgspec.json.encode(record)),
                ):
                    with replacing(file, sync=False) as stream:
                        stream.write(content)


def _file(folder: Path, shard: Shard) -> Path:
    return folder / f"{shard.id}.json"

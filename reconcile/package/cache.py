"""Remember each Problem folder's outcome, so that an unchanged one is not read again."""

import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from blake3 import blake3
from msgspec import Struct

from ...cas.durable import replacing
from .folder_tree import FolderTree
from .problem import Outcome, compile_problem
from .root import Root

# An edit in the same tick of the file system's clock as the read would leave the same stamp.
_SETTLED_NANOSECONDS = 2 * 10**9
# Below this, compiling again is as quick as reading the cache.
_WORTH_KEEPING_FOLDERS = 50
_WORTH_KEEPING_BYTES = 8 << 20
_DIGEST_BYTES = 32

Stamp = tuple[int, int, int, int]


class Entry(Struct, array_like=True, gc=False):
    """With no `places`, the outcome is not to be used again."""

    outcome: Outcome
    places: list[str] = []
    stamps: list[Stamp] = []


class CompileCache:
    def __init__(self, folder: Path, tree: FolderTree, root: Root) -> None:
        self._tree, self._root = tree, root
        self._file = folder / f"compile-{blake3(os.fsencode(tree.folder)).hexdigest(16)}"
        self._key = _key(root)
        self._settled_before = time.time_ns() - _SETTLED_NANOSECONDS
        self.entries = self._load()

    @staticmethod
    def is_possible() -> bool:
        # Windows has no change time, so an edit that restores the mtime would go unseen.
        return sys.platform != "win32"

    def refresh(self, folder: str) -> Entry | None:
        """A new entry for `folder`, or None if the one in the cache still holds."""
        if entry := self.entries.get(folder):
            with suppress(OSError):
                if _stamps(map(os.lstat, entry.places)) == entry.stamps:
                    return None
        trace: dict[str, os.stat_result] = {}
        self._tree.trace = trace
        outcome = compile_problem(self._tree, self._root, folder)
        self._tree.trace = None
        stamps = _stamps(trace.values())
        settled = all(max(modified, changed) < self._settled_before for _, modified, changed, _ in stamps)
        return (
            Entry(outcome, list(trace), stamps) if settled and outcome.problem and _is_text(trace) else Entry(outcome)
        )

    def save(self, entries: list[Entry]) -> None:
        kept = [entry for entry in entries if entry.places]
        size = sum(stamp[0] for entry in kept[:_WORTH_KEEPING_FOLDERS] for stamp in entry.stamps)
        if len(kept) < _WORTH_KEEPING_FOLDERS and size < _WORTH_KEEPING_BYTES:
            return
        body = msgspec.msgpack.encode(kept)
        # A read-only or full store only makes the next run slower.
        with suppress(OSError):
            self._file.parent.mkdir(exist_ok=True)
            with replacing(self._file, sync=False) as stream:
                stream.write(blake3(body, key=self._key).digest())
                stream.write(body)

    def _load(self) -> dict[str, Entry]:
        try:
            content = memoryview(self._file.read_bytes())
        except OSError:
            return {}
        body = content[_DIGEST_BYTES:]
        if blake3(body, key=self._key).digest() != content[:_DIGEST_BYTES]:
            return {}
        return {entry.outcome.folder: entry for entry in msgspec.msgpack.decode(body, type=list[Entry])}


def _stamps(statuses: Iterable[os.stat_result]) -> list[Stamp]:
    return [(each.st_size, each.st_mtime_ns, each.st_ctime_ns, each.st_ino) for each in statuses]


def _is_text(places: Iterable[str]) -> bool:
    """Whether these paths can be encoded: a folder above the package may have a name that is not UTF-8."""
    return "".join(places).isprintable()


def _key(root: Root) -> bytes:
    """Covers all that an outcome depends on beside its own files: what it inherits, and the compiler itself."""
    here = Path(__file__).parent
    sources = sorted(path for folder in (here, here.parent) for path in folder.glob("*.py"))
    inherited = sorted((blob.location, blob.address) for blob in root.files)
    compiler = [(path.name, *_stamps([path.stat()])) for path in sources]
    return blake3(msgspec.msgpack.encode((root.is_campaign, not root.errors, inherited, compiler))).digest()

"""Remember each Problem folder's outcome, so that an unchanged one is not read again."""

import os
import sys
import time
from collections.abc import Iterable, Sequence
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

    def refresh(self, folders: Sequence[str]) -> list[Entry | None]:
        """A new entry for each folder, or None where the one in the cache still holds."""
        tree, stale = self._tree, [folder for folder in folders if not self._holds(folder)]
        statuses: dict[str, os.stat_result] = {}
        tree.statuses = statuses
        try:
            with tree.reading_ahead(stale):
                fresh = {folder: self._compile(folder, statuses) for folder in stale}
        finally:
            tree.statuses = None
        return [fresh.get(folder) for folder in folders]

    def _holds(self, folder: str) -> bool:
        entry = self.entries.get(folder)
        try:
            return entry is not None and _stamps(map(os.lstat, entry.places)) == entry.stamps
        except OSError:
            return False

    def _compile(self, folder: str, statuses: dict[str, os.stat_result]) -> Entry:
        self._tree.asked.clear()
        outcome = compile_problem(self._tree, self._root, folder)
        if not outcome.problem:
            return Entry(outcome)
        # A stray that could not be read has no status, and no bearing on the outcome.
        paths = [path for path in dict.fromkeys(self._tree.asked) if path in statuses]
        places = [self._tree.place(path.removesuffix("/")) for path in paths]
        stamps = _stamps(map(statuses.__getitem__, paths))
        settled = all(max(modified, changed) < self._settled_before for _, modified, changed, _ in stamps)
        return Entry(outcome, places, stamps) if settled and _is_text(places) else Entry(outcome)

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

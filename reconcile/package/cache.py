"""Remember each Problem folder's result, so that an unchanged one is not read again."""

import mmap
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

import msgspec
from blake3 import blake3
from msgspec import Raw, Struct

from ...cas.durable import replacing
from .compiled import CompileResult
from .folder_tree import FolderTree
from .parallel import spread
from .problem import compile_problem
from .root import Root

# An edit in the same tick of the file system's clock as the read would leave the same stamp.
_SETTLED_NANOSECONDS = 2 * 10**9
# Below this, compiling again is as quick as reading the cache.
_WORTH_KEEPING_FOLDERS = 50
_WORTH_KEEPING_BYTES = 8 << 20
_DIGEST_BYTES = 32

_stamp = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")


class Evidence(Struct, array_like=True, gc=False):
    """What a result was compiled from, and how each of those files and folders looked."""

    places: list[str]
    stamps: list[tuple[int, int, int, int]]


class Compiled(Struct, array_like=True, gc=False):
    """With no `evidence`, the result is not to be used again."""

    result: CompileResult
    evidence: Evidence | None = None


_decode_evidence = msgspec.msgpack.Decoder(Evidence).decode


class CompileCache:
    def __init__(self, folder: Path, tree: FolderTree, root: Root, *, fresh: bool = False) -> None:
        self._tree, self._root = tree, root
        self._file = folder / f"compile-{blake3(os.fsencode(tree.folder)).hexdigest(16)}"
        self._key = _key(root)
        self._settled_before = time.time_ns() - _SETTLED_NANOSECONDS
        if fresh:
            # Removed, and not only passed over, so that the next run cannot go back to what it holds.
            with suppress(OSError):
                self._file.unlink()
        # Both stay encoded for now: the workers check the evidence while this process decodes the results.
        self._evidence, self._encoded_results = ({}, memoryview(b"")) if fresh else self._load()

    @staticmethod
    def is_possible() -> bool:
        # Windows has no change time, so an edit that restores the mtime would go unseen.
        return sys.platform != "win32"

    @property
    def is_empty(self) -> bool:
        return not self._evidence

    def results(self, folders: Sequence[str], progress: Callable[[int], None], *, save: bool) -> list[CompileResult]:
        known: dict[str, CompileResult] = {}

        def decode_results() -> None:
            if self._evidence:
                known.update(msgspec.msgpack.decode(self._encoded_results, type=dict[str, CompileResult]))

        fresh = spread(self._refresh, folders, list[Compiled | None], progress, meanwhile=decode_results)
        results = [each.result if each else known[folder] for each, folder in zip(fresh, folders, strict=True)]
        if save and _are_worth_keeping([each.evidence for each in fresh if each and each.evidence]):
            self._save(results, fresh)
        return results

    def _refresh(self, folders: Sequence[str]) -> list[Compiled | None]:
        """None for each folder whose result in the cache still holds."""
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
        try:
            evidence = _decode_evidence(self._evidence[folder])
            return list(map(_stamp, map(os.lstat, evidence.places))) == evidence.stamps
        except (KeyError, OSError):
            return False

    def _compile(self, folder: str, statuses: dict[str, os.stat_result]) -> Compiled:
        self._tree.asked.clear()
        result = compile_problem(self._tree, self._root, folder)
        if not result.problem:
            return Compiled(result)
        # An unused file that could not be read has no status, and no bearing on the result.
        paths = [path for path in dict.fromkeys(self._tree.asked) if path in statuses]
        places = [self._tree.place(path.removesuffix("/")) for path in paths]
        stamps = [_stamp(statuses[path]) for path in paths]
        settled = all(max(modified, changed) < self._settled_before for _, modified, changed, _ in stamps)
        return Compiled(result, Evidence(places, stamps) if settled and _is_text(places) else None)

    def _save(self, results: list[CompileResult], fresh: list[Compiled | None]) -> None:
        evidence = {
            result.folder: each.evidence if each else self._evidence[result.folder]
            for result, each in zip(results, fresh, strict=True)
            if each is None or each.evidence
        }
        encode = msgspec.msgpack.encode
        body = encode((evidence, encode({each.folder: each for each in results if each.folder in evidence})))
        # A read-only or full store only makes the next run slower.
        with suppress(OSError):
            self._file.parent.mkdir(exist_ok=True)
            with replacing(self._file, sync=False) as stream:
                stream.writelines((blake3(body, key=self._key).digest(), body))

    def _load(self) -> tuple[dict[str, Raw], memoryview]:
        # Mapping it is safe because a cache file is replaced, never rewritten. An empty one raises ValueError.
        with suppress(OSError, ValueError), self._file.open("rb") as stream:
            content = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
            body = content[_DIGEST_BYTES:]
            if blake3(body, key=self._key).digest() == content[:_DIGEST_BYTES]:
                return msgspec.msgpack.decode(body, type=tuple[dict[str, Raw], memoryview])
        return {}, memoryview(b"")


def _are_worth_keeping(new: list[Evidence]) -> bool:
    if len(new) >= _WORTH_KEEPING_FOLDERS:
        return True
    return sum(stamp[0] for evidence in new for stamp in evidence.stamps) >= _WORTH_KEEPING_BYTES


def _is_text(places: Iterable[str]) -> bool:
    """Whether these paths can be encoded: a folder above the package may have a name that is not UTF-8."""
    return "".join(places).isprintable()


def compiler_sources() -> list[Path]:
    """The source files of every module that compiling a Problem may import."""
    here = Path(__file__).parent
    return sorted(
        path for folder in (here, here.parent / "model", here.parents[1] / "cas") for path in folder.glob("*.py")
    )


def _key(root: Root) -> bytes:
    """Covers all that a result depends on beside its own files: what it inherits, and the compiler itself."""
    inherited = sorted((blob.location, blob.address) for blob in root.files)
    # Python's version decides which scripts compile, and how names are normalised.
    compiler = sys.version, msgspec.__version__, [(path.name, _stamp(path.stat())) for path in compiler_sources()]
    return blake3(msgspec.msgpack.encode((root.is_campaign, not root.errors, inherited, compiler))).digest()

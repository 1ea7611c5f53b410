"""Remember each Problem folder's result, so that an unchanged one is not read again."""

import os
import sys
import time
from bisect import bisect_left
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from operator import attrgetter
from pathlib import Path

import msgspec
from blake3 import blake3

from .cache_file import CacheFile, Compiled, Evidence, Page, saving
from .compiled import CompileResult
from .folder_tree import FolderTree
from .memo import Memo
from .parallel import spread
from .problem import compile_problem
from .root import Root
from .root_change import RootChange

# An edit in the same tick of the file system's clock as the read would leave the same stamp.
_SETTLED_NANOSECONDS = 2 * 10**9
# Below this, compiling again is as quick as reading the cache.
_WORTH_KEEPING_FOLDERS = 50
_WORTH_KEEPING_BYTES = 8 << 20
_MEMOS = ("cleared", "diff")

_stamp = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")
_encode = msgspec.msgpack.encode


class CompileCache:
    """Gives the results of `folders`, a package's Problem folders in order. Only with `save` is the cache written."""

    def __init__(
        self, folder: Path, tree: FolderTree, root: Root, folders: Sequence[str], *, fresh: bool, save: bool
    ) -> None:
        self._tree, self._root, self._folders, self._save = tree, root, folders, save
        self._path = folder / f"compile-{blake3(os.fsencode(tree.folder)).hexdigest(16)}"
        self._key, self._inherited = _key(root), _inherited(root)
        self._settled_before = time.time_ns() - _SETTLED_NANOSECONDS
        if fresh:
            # Removed, and not only passed over, so that the next run cannot go back to what they hold.
            for path in (self._path, *map(self._memo_path, _MEMOS)):
                with suppress(OSError):
                    path.unlink()
        self._file = CacheFile(self._path, os.urandom(32) if fresh else self._key)

    @staticmethod
    def is_possible() -> bool:
        # Windows has no change time, so an edit that restores the mtime would go unseen.
        return sys.platform != "win32"

    @property
    def is_empty(self) -> bool:
        return not self._file.pages

    def memo(self, name: str) -> Memo:
        """A place for something else that is known about this package. It lasts no longer than the compiler does."""
        assert name in _MEMOS
        return Memo(self._memo_path(name), self._key)

    def identity(self) -> bytes | None:
        """A digest of the root's files and all the results. None unless the cache holds all but a few of them."""
        if self.is_empty or self._few_fresh is None or not all(each.result.problem for each in self._few_fresh):
            return None
        fresh = [each.result for each in self._few_fresh]
        return blake3(_encode((self._file.digest, self._inherited, self._folders, fresh))).digest()

    def results(self, progress: Callable[[int], None]) -> Generator[CompileResult, None, None]:
        few, held = self._few_fresh, len(self._folders) - len(self._stale)
        save = self._save and (few is None or _bytes_read(few) >= _WORTH_KEEPING_BYTES)
        with closing(spread(self._compile, self._stale, Compiled, lambda done: progress(held + done))) as many:
            compiled = self._merged(many if few is None else iter(few), with_evidence=save)
            for each in saving(self._path, self._key, self._inherited, compiled) if save else compiled:
                yield each.result

    @cached_property
    def _runs(self) -> list[tuple[Page | None, Sequence[str]]]:
        """The folders in runs, each with the only page that may hold them."""
        pages, folders = self._file.pages, self._folders
        cuts = [bisect_left(folders, page.first_folder[:-1], key=lambda folder: folder[:-1]) for page in pages]
        spans = zip([None, *pages], [0, *cuts], [*cuts, len(folders)], strict=True)
        return [(page, folders[start:end]) for page, start, end in spans if start < end]

    @cached_property
    def _stale(self) -> list[str]:
        return list(spread(self._find_stale, self._runs, str))

    @cached_property
    def _few_fresh(self) -> list[Compiled] | None:
        """The stale folders, compiled again, if they are few."""
        return list(spread(self._compile, self._stale, Compiled)) if len(self._stale) < _WORTH_KEEPING_FOLDERS else None

    def _find_stale(self, runs: Sequence[tuple[Page | None, Sequence[str]]]) -> Iterator[str]:
        has_same_root, lstat = self._file.inherited == self._inherited, os.lstat
        for page, folders in runs:
            known = self._file.evidence(page) if page else {}
            for folder in folders:
                try:
                    evidence = known[folder]
                    is_unchanged = list(map(_stamp, map(lstat, evidence.places))) == evidence.stamps
                except (KeyError, OSError):
                    is_unchanged = False
                if not (is_unchanged and (has_same_root or evidence.only_inherits)):
                    yield folder

    def _merged(self, fresh: Iterator[Compiled], *, with_evidence: bool) -> Iterator[Compiled]:
        """The cached results in order, with `fresh` in the places of the stale ones."""
        stale = set(self._stale)
        change = None if self._file.inherited == self._inherited else RootChange(self._root.mechanisms)
        for page, folders in self._runs:
            results = self._file.results(page) if page and not stale.issuperset(folders) else {}
            evidence = self._file.evidence(page) if page and with_evidence else {}
            for folder in folders:
                if folder in stale:
                    yield next(fresh)
                elif (result := results.get(folder)) and result.problem:
                    if change:
                        result.problem = change.applied_to(result.problem)
                    yield Compiled(result, evidence.get(folder))
                else:
                    # Its page is damaged.
                    yield from self._compile([folder])

    def _compile(self, folders: Sequence[str]) -> Iterator[Compiled]:
        tree = self._tree
        statuses: dict[str, os.stat_result] = {}
        tree.statuses = statuses
        try:
            with tree.reading_ahead(folders):
                compiled = [self._compile_one(folder, statuses) for folder in folders]
        finally:
            tree.statuses = None
        return iter(compiled)

    def _compile_one(self, folder: str, statuses: dict[str, os.stat_result]) -> Compiled:
        self._tree.asked.clear()
        result = compile_problem(self._tree, self._root, folder)
        if not (problem := result.problem):
            return Compiled(result)
        # An unused file that could not be read has no status, and no bearing on the result.
        paths = [path for path in dict.fromkeys(self._tree.asked) if path in statuses]
        places = [self._tree.place(path.removesuffix("/")) for path in paths]
        stamps = [_stamp(statuses[path]) for path in paths]
        settled = all(max(modified, changed) < self._settled_before for _, modified, changed, _ in stamps)
        evidence = Evidence(places, stamps, problem.only_inherits)
        return Compiled(result, evidence if settled and _is_text(places) else None)

    def _memo_path(self, name: str) -> Path:
        return self._path.with_name(f"{self._path.name}-{name}")


def _bytes_read(compiled: list[Compiled]) -> int:
    return sum(stamp[0] for each in compiled if each.evidence for stamp in each.evidence.stamps)


def _is_text(places: Iterable[str]) -> bool:
    """Whether these paths can be encoded: a folder above the package may have a name that is not UTF-8."""
    return "".join(places).isprintable()


def compiler_sources() -> list[Path]:
    """The source files of every module that compiling a Problem may import."""
    here, cas = Path(__file__).parent, Path(__file__).parents[2] / "cas"
    return sources_in([here, here.parent / "model", cas, cas / "postgres"])


def sources_in(folders: Iterable[Path]) -> list[Path]:
    return [folder / name for folder in folders for name in sorted(os.listdir(folder)) if name.endswith(".py")]


def stamps_of(files: Iterable[Path]) -> list[tuple[int, ...]]:
    return [_stamp(os.stat(file)) for file in files]


def _key(root: Root) -> bytes:
    """Covers the compiler, and all that a Problem's own files are checked against."""
    # Python's version decides which scripts compile, and how names are normalised.
    compiler = sys.version, msgspec.__version__, stamps_of(compiler_sources())
    return blake3(_encode((root.terms, compiler))).digest()


def _inherited(root: Root) -> bytes:
    """Covers the rest of the root."""
    return blake3(_encode((not root.errors, sorted((blob.location, blob.address) for blob in root.files)))).digest()

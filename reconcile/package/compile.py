"""The one compile step, which every command shares."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import msgspec

from ..model.progress import Progress
from .cache import CompileCache
from .compiled import CompileResult
from .file_tree import FileTree
from .folder_tree import FolderTree
from .package import Package as Package
from .parallel import spread
from .problem import compile_each
from .reader import Reader
from .root import Root, compile_root, note_unused_root_files, problem_folders


class Compilation:
    """A package whose root is compiled and whose Problems are listed.

    Results that are cached in `cache_folder` are used, unless `fresh` discards them. Only `save_cache` writes there.
    """

    def __init__(
        self,
        tree: FileTree,
        *,
        fresh: bool = False,
        cache_folder: Path | None = None,
        save_cache: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self._tree, self._root, self._reader, self._progress = tree, compile_root(tree), Reader(tree), progress
        self._folders = problem_folders(self._reader, self._root)
        self._findings = (*self._reader.errors, *self._reader.notes)
        self.cache: CompileCache | None = None
        if isinstance(tree, FolderTree) and cache_folder and CompileCache.is_possible():
            cache = CompileCache(cache_folder, tree, self._root, self._folders, fresh=fresh, save=save_cache)
            self.cache = cache if save_cache or not cache.is_empty else None

    def identity(self) -> bytes | None:
        """A digest of the package's files, if the cache can give one without their being read.

        It covers all that the Package depends on, provided that `Package.is_self_contained`.
        """
        if not self._root.is_campaign or not self.cache or not (of_problems := self.cache.identity()):
            return None
        root, listed = self._root, Reader(self._tree)
        note_unused_root_files(listed, root)
        return of_problems + msgspec.msgpack.encode((root.errors, root.notes, self._findings, listed.notes))

    def package(self, select: Sequence[str] | None = None) -> Package:
        """`select` keeps only the Problems whose slugs its globs match."""
        tree, root, folders, cache = self._tree, self._root, self._folders, self.cache
        results = cache.results(self._advance) if cache else compile_folders(tree, root, folders, self._advance)
        with closing(results):
            package = Package(tree, root, results, self._reader, select)
        package.cleared = cache.memo("cleared") if cache else None
        return package

    def _advance(self, done: int) -> None:
        if self._progress:
            self._progress("Reading Problems", done, len(self._folders))


def compile_package(tree: FileTree, *, cache_folder: Path | None = None, progress: Progress | None = None) -> Package:
    return Compilation(tree, cache_folder=cache_folder, progress=progress).package()


def compile_folders(
    tree: FileTree, root: Root, folders: Sequence[str], progress: Callable[[int], None] = lambda _: None
) -> Generator[CompileResult, None, None]:
    work = partial(compile_each, tree, root)
    return spread(work, folders, CompileResult, progress, may_fork=isinstance(tree, FolderTree))

"""The one compile step, which every command shares."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import msgspec

from ...cas.blob import PREFIX, Blob
from ..model.findings import Finding
from ..model.progress import Progress
from ..model.records import MechanismKind
from .cache import CompileCache
from .compiled import CompiledProblem, CompileResult
from .enclosing_campaign import check_enclosing_campaign
from .file_tree import FileTree
from .folder_tree import FolderTree
from .mechanism import Mechanism, Pin
from .package_rules import repeated_slugs, rival_checkers, without_repeats
from .parallel import spread
from .plan import Plan, plan_pieces
from .problem import compile_problems
from .reader import Reader
from .root import IMPLEMENTATION_FILE, Root, compile_root, problem_folders
from .sealed_copies import sealed_copies
from .selection import sealing_problems, split_results
from .unused_files import UNUSED_FILE, note_unused_files


class Package:
    """A compiled package. It has a plan only if it has no errors.

    Constructing one reads no files. The checks on the package as a whole run when `errors` or `notes` is first used.
    """

    def __init__(
        self,
        tree: FileTree,
        root: Root,
        results: Sequence[CompileResult],
        reader: Reader | None = None,
        select: Sequence[str] | None = None,
    ) -> None:
        """`reader` holds what listing the Problem folders found. `select` keeps only the slugs that its globs match."""
        self.tree, self.root, self.campaign = tree, root, root.campaign
        self._reader = reader or Reader(tree)
        self._results, self._unselected = (results, []) if select is None else split_results(results, select)
        self.problems = sorted((each.problem for each in self._results if each.problem), key=lambda each: each.slug)
        self.mechanisms: dict[str, Mechanism] = {}
        for mechanism in (*root.mechanisms.own, *(each for problem in self.problems for each in problem.mechanisms)):
            self.mechanisms.setdefault(mechanism.id, mechanism)

    def part(self, problems: Iterable[CompiledProblem], tree: FileTree | None = None) -> "Package":
        """A package of this root and Problems that have already been checked. It reads and checks nothing again."""
        results = [CompileResult(each.folder, each.slug, each, [], []) for each in problems]
        part = Package(tree or self.tree, self.root, results)
        part.errors, part.notes, part._unselected = [], [], self._unselected
        return part

    @cached_property
    def errors(self) -> list[Finding]:
        unselected = (each for problem in self._unselected for each in problem.mechanisms)
        # Which files a pinned Contract seals is known only once the store has been asked.
        sealing = [each for each in self.problems if each.sealed and not each.pins_contract]
        copies = self.sealed_copies(sealing, self.problems)
        return without_repeats(
            [
                *self._enclosing_campaign[0],
                *self._reader.errors,
                *self._folder_errors,
                *rival_checkers([*self.mechanisms.values(), *unselected]),
                *copies,
            ]
        )

    @cached_property
    def notes(self) -> list[Finding]:
        root, reader = self.root, self._reader
        if root.is_campaign and not self._folder_errors:
            # A Problem's own Contract may use the root's fixtures.
            borrowed = (
                blob for each in (*self.problems, *self._unselected) if each.mechanisms for blob in each.sources
            )
            used = {blob.location for blob in (*root.files, *borrowed) if not blob.location.startswith("problems/")}
            note_unused_files(reader, "", used - {IMPLEMENTATION_FILE}, skip=("problems",))
        of_problems = (note for each in self._results for note in each.notes)
        return without_repeats([*self._enclosing_campaign[1], *root.notes, *reader.notes, *of_problems])

    @cached_property
    def _folder_errors(self) -> list[Finding]:
        of_problems = (error for each in self._results for error in each.errors)
        return [*self.root.errors, *of_problems, *repeated_slugs(self._results)]

    @cached_property
    def _enclosing_campaign(self) -> tuple[list[Finding], list[Finding]]:
        if self._results and not self.root.is_campaign and isinstance(self.tree, FolderTree):
            return check_enclosing_campaign(self.tree, self._results[0])
        return [], []

    @cached_property
    def plan_hash(self) -> str:
        digest = sha256()
        for piece in self._plan_pieces():
            digest.update(piece)
        return PREFIX + digest.hexdigest()

    @property
    def plan(self) -> Plan:
        return msgspec.json.decode(b"".join(self._plan_pieces()), type=Plan)

    @property
    def files(self) -> dict[str, Blob]:
        """Every file that was read: all that compiling it again needs."""
        files = {blob.location: blob for blob in self.root.files}
        for problem in self.problems:
            files.update(problem.files)
        return files

    @property
    def pins(self) -> list[Pin]:
        of_mechanisms = [pin for each in self.mechanisms.values() for pin in each.pins]
        return of_mechanisms + [pin for problem in self.problems for pin in problem.pins]

    def mechanism_ids(self, kind: MechanismKind) -> list[str]:
        return sorted(name for name, each in self.mechanisms.items() if each.kind == kind)

    def is_at_root(self, mechanism_id: str) -> bool:
        """Whether the Campaign's root authors this mechanism, and not only a Problem's own folder."""
        return any(each.id == mechanism_id for each in self.root.mechanisms.own)

    def sealed_copies(self, sealing: Sequence[CompiledProblem], problems: Sequence[CompiledProblem]) -> list[Finding]:
        """An error for each public file that holds what one of `sealing`, or an unselected Problem, seals."""
        unused_files = [note.file for note in self.notes if note.code == UNUSED_FILE]
        sealing = [*sealing, *sealing_problems(self._unselected, problems)]
        return sealed_copies(self.tree, sealing, problems, self.mechanisms.values(), unused_files, self.root.files)

    def _plan_pieces(self) -> Iterator[bytes]:
        return plan_pieces(self.campaign, [problem.plan for problem in self.problems], self.mechanisms.values())


def compile_package(
    tree: FileTree,
    *,
    select: Sequence[str] | None = None,
    fresh: bool = False,
    cache_folder: Path | None = None,
    save_cache: bool = False,
    progress: Progress | None = None,
) -> Package:
    """`select` keeps only the Problems whose slugs its globs match. `fresh` discards the cache and reads every file."""
    root, reader = compile_root(tree), Reader(tree)
    folders = problem_folders(reader, root)

    def advance(done: int) -> None:
        if progress:
            progress("Reading Problems", done, len(folders))

    if not isinstance(tree, FolderTree):
        return Package(tree, root, compile_problems(tree, root, folders), reader, select)
    cache = CompileCache(cache_folder, tree, root, fresh=fresh) if cache_folder and CompileCache.is_possible() else None
    if cache and (save_cache or not cache.is_empty):
        return Package(tree, root, cache.results(folders, advance, save=save_cache), reader, select)
    return Package(tree, root, compile_folders(tree, root, folders, advance), reader, select)


def compile_folders(
    tree: FolderTree, root: Root, folders: Sequence[str], progress: Callable[[int], None] = lambda _: None
) -> list[CompileResult]:
    def compile_slice(some: Sequence[str]) -> list[CompileResult]:
        with tree.reading_ahead(some):
            return compile_problems(tree, root, some)

    return spread(compile_slice, folders, list[CompileResult], progress)

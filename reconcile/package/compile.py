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
from .enclosing_campaign import left_behind
from .file_tree import FileTree
from .folder_tree import FolderTree
from .mechanism import Mechanism, Pin
from .parallel import spread
from .plan import Plan, plan_pieces
from .problem import compile_problems
from .reader import Reader
from .root import Root, compile_root, problem_folders
from .sealed_copies import sealed_copies
from .unused_files import UNUSED_FILE, note_unused_files

# One note says these for the whole package.
_SAID_ONCE = ("clutter", "line_ends")


class Package:
    """A compiled package. It has a plan only if it has no errors."""

    def __init__(
        self, tree: FileTree, root: Root, outcomes: Sequence[CompileResult], reader: Reader | None = None
    ) -> None:
        """`reader` holds what listing the Problem folders found."""
        self.tree, self.root, self.campaign = tree, root, root.campaign
        self.problems = sorted((each.problem for each in outcomes if each.problem), key=lambda problem: problem.slug)
        self.mechanisms: dict[str, Mechanism] = {}
        for mechanism in (*root.mechanisms.own, *(each for problem in self.problems for each in problem.mechanisms)):
            self.mechanisms.setdefault(mechanism.id, mechanism)

        reader = reader or Reader(tree)
        errors = [*root.errors, *(error for each in outcomes for error in each.errors), *_repeated_slugs(outcomes)]
        if root.is_campaign and not errors:
            # A Problem's own Contract may use the root's fixtures.
            borrowed = (blob for problem in self.problems if problem.mechanisms for blob in problem.sources)
            used = {blob.location for blob in (*root.files, *borrowed) if not blob.location.startswith("problems/")}
            note_unused_files(reader, "", used, skip=("problems",))
        self.notes = _once([*root.notes, *reader.notes, *(note for each in outcomes for note in each.notes)])
        self.notes += _rival_checkers(self.mechanisms.values())
        # Which files a pinned Contract seals is known only once the store has been asked.
        sealing = [each for each in self.problems if each.sealed and not each.pins_contract]
        self.errors = _once([*reader.errors, *errors, *self.sealed_copies(sealing, self.problems)])

        if outcomes and not root.is_campaign and isinstance(tree, FolderTree):
            self.notes[:0] = left_behind(tree, outcomes[0].problem)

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

    def sealed_copies(self, sealing: Sequence[CompiledProblem], problems: Sequence[CompiledProblem]) -> list[Finding]:
        strays = (note.file for note in self.notes if note.code == UNUSED_FILE)
        return sealed_copies(self.tree, sealing, problems, self.mechanisms.values(), strays)

    def _plan_pieces(self) -> Iterator[bytes]:
        return plan_pieces(self.campaign, [problem.plan for problem in self.problems], self.mechanisms.values())


def compile_package(
    tree: FileTree, *, cache_folder: Path | None = None, save_cache: bool = False, progress: Progress | None = None
) -> Package:
    root, reader = compile_root(tree), Reader(tree)
    folders = problem_folders(reader, root)

    def advance(done: int) -> None:
        if progress:
            progress("Reading Problems", done, len(folders))

    if not isinstance(tree, FolderTree):
        return Package(tree, root, compile_problems(tree, root, folders), reader)
    cache = CompileCache(cache_folder, tree, root) if cache_folder and CompileCache.is_possible() else None
    if cache and (save_cache or not cache.is_empty):
        return Package(tree, root, cache.outcomes(folders, advance, save=save_cache), reader)
    return Package(tree, root, compile_folders(tree, root, folders, advance), reader)


def compile_folders(
    tree: FolderTree, root: Root, folders: Sequence[str], progress: Callable[[int], None] = lambda _: None
) -> list[CompileResult]:
    def compile_slice(some: Sequence[str]) -> list[CompileResult]:
        with tree.reading_ahead(some):
            return compile_problems(tree, root, some)

    return spread(compile_slice, folders, list[CompileResult], progress)


def _repeated_slugs(outcomes: Sequence[CompileResult]) -> Iterator[Finding]:
    first_folder: dict[str, str] = {}
    for outcome in outcomes:
        if outcome.slug and (first := first_folder.setdefault(outcome.slug, outcome.folder)) != outcome.folder:
            message = f"{first[:-1]} and {outcome.folder[:-1]} both have the slug {outcome.slug!r}. Change one."
            yield Finding(f"{outcome.folder}problem.json", "/slug", "rule_violation", message)


def _rival_checkers(mechanisms: Iterable[Mechanism]) -> Iterator[Finding]:
    first: dict[tuple[str, str], Mechanism] = {}
    for each in mechanisms:
        if each.kind == "verifier_implementation":
            chosen = first.setdefault((each.uses[0], each.title), each)
            if chosen is not each:
                message = (
                    f"This is the same Contract as {chosen.source}, so once published its stage {each.title!r} runs "
                    "that one's checker and limits. To keep its own, make the Contracts differ, if only in title."
                )
                yield Finding(each.source, "/stages", "shared_contract", message)


def _once(findings: list[Finding]) -> list[Finding]:
    """Without repeats, which arise where several Problems read one file."""
    unique: dict[object, Finding] = {}
    for finding in findings:
        unique.setdefault(finding.code if finding.code in _SAID_ONCE else msgspec.structs.astuple(finding), finding)
    return list(unique.values())

"""A compiled package, and the checks on it as a whole."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from ...cas.blob import Blob
from ...cas.pages import in_pages
from ..model.findings import Finding
from ..model.records import MechanismKind
from .compiled import CompiledProblem, CompileResult
from .enclosing_campaign import check_enclosing_campaign
from .file_tree import FileTree
from .folder_tree import FolderTree
from .mechanism import Mechanism, Pin
from .memo import Memo
from .package_rules import repeated_slugs, rival_checkers, without_repeats
from .plan import Plan, PlanDigest, PlannedProblems, plan_without_problems
from .problem_list import ProblemList, new_spool
from .reader import Reader
from .root import Root, compile_root, note_unused_root_files, problem_folders
from .sealed_copies import SealedCopies
from .selection import Selection, sealing_problems
from .unused_files import UNUSED_FILE


class Package:
    """A compiled package. It has a plan only if it has no errors.

    The checks on the package as a whole run when `errors` or `notes` is first used.
    """

    def __init__(
        self,
        tree: FileTree,
        root: Root,
        results: Iterable[CompileResult],
        reader: Reader | None = None,
        select: Sequence[str] | None = None,
    ) -> None:
        """`reader` holds what listing the Problem folders found. `select` keeps only the slugs that its globs match."""
        self.tree, self.root, self.campaign = tree, root, root.campaign
        # Where the search for sealed content may remember which files it has cleared.
        self.cleared: Memo | None = None
        self._reader = reader or Reader(tree)
        self._lone: CompileResult | None = None
        self._invalid: list[CompileResult] = []
        self._problem_errors: list[Finding] = []
        self._problem_notes: list[Finding] = []
        # Plain Problems that the selection leaves out have no bearing on the rest, so they are not here.
        self._unselected = new_spool()
        digest = PlanDigest(self.campaign)
        self._hold(ProblemList(self._selected(results, Selection(select), digest)))
        # Hashing them as they arrive saves going through them all again.
        if self.problems and self.problems.came_in_order:
            self.plan_hash = digest.finish(self.mechanisms.values())

    def _hold(self, problems: ProblemList) -> None:
        self.problems = problems
        self.mechanisms: dict[str, Mechanism] = {}
        for mechanism in chain(self.root.mechanisms.own, _own_mechanisms(problems.special)):
            self.mechanisms.setdefault(mechanism.id, mechanism)

    def _selected(
        self, results: Iterable[CompileResult], selection: Selection, digest: PlanDigest
    ) -> Iterator[CompiledProblem]:
        """The valid Problems that are selected. What else the results say is put aside on the way."""
        for result in results:
            if not selection.keeps(result):
                if result.problem and not result.problem.is_plain:
                    self._unselected.append(result.problem)
                continue
            self._problem_errors += result.errors
            self._problem_notes += result.notes
            if not self.root.is_campaign:
                self._lone = self._lone or result
            if result.problem:
                digest.add(result.problem.plan)
                yield result.problem
            else:
                self._invalid.append(result)
        selection.require_matches()

    def part(self, problems: Iterable[CompiledProblem], tree: FileTree | None = None) -> "Package":
        """A package of this root and Problems that have already been checked. It reads and checks nothing again."""
        part = Package(tree or self.tree, self.root, ())
        part._hold(problems if isinstance(problems, ProblemList) else ProblemList(problems))
        part.errors, part.notes, part._unselected = [], [], self._unselected
        return part

    @classmethod
    def joined(cls, shards: Iterable["Package"], tree: FileTree) -> "Package":
        """The package that `tree` compiles to, put together from its shards' packages. No Problem is compiled again."""
        root, reader = compile_root(tree), Reader(tree)
        left = set(problem_folders(reader, root))
        errors, notes = list[Finding](), list[Finding]()

        def results() -> Iterator[CompileResult]:
            for shard in shards:
                errors.extend(shard._problem_errors)
                notes.extend(shard._problem_notes)
                valid = (CompileResult(each.folder, each.slug, each, [], []) for each in shard.problems)
                # A folder that two shards hold is one Problem.
                for result in chain(valid, shard._invalid):
                    if result.folder in left:
                        left.remove(result.folder)
                        yield result

        whole = cls(tree, root, results(), reader)
        whole._problem_errors, whole._problem_notes = errors, notes
        return whole

    @cached_property
    def errors(self) -> list[Finding]:
        # Which files a pinned Contract seals is known only once the store has been asked.
        sealing = (each for each in self.problems.special if each.sealed and not each.pins_contract)
        copies = self.sealed_copies(sealing, self.problems)
        return without_repeats(
            [
                *self._enclosing_campaign[0],
                *self._reader.errors,
                *self._folder_errors,
                *rival_checkers(chain(self.mechanisms.values(), _own_mechanisms(self._unselected))),
                *copies,
            ]
        )

    @cached_property
    def notes(self) -> list[Finding]:
        root, reader = self.root, self._reader
        if root.is_campaign and not self._folder_errors:
            note_unused_root_files(reader, root, self._borrowed_files)
        return without_repeats([*self._enclosing_campaign[1], *root.notes, *reader.notes, *self._problem_notes])

    @property
    def is_self_contained(self) -> bool:
        """Whether no Problem seals anything or borrows a root file. Otherwise files that it does not use matter too."""
        sealing = (each.sealed for each in chain(self.problems.special, self._unselected))
        return not self._borrowed_files and not any(sealing)

    @cached_property
    def _borrowed_files(self) -> set[str]:
        """The root's files that Problems read for themselves: a Problem's own Contract may use the root's fixtures."""
        authors = (each for each in chain(self.problems.special, self._unselected) if each.mechanisms)
        return {blob.location for each in authors for blob in each.sources if not blob.location.startswith("problems/")}

    @cached_property
    def _folder_errors(self) -> list[Finding]:
        return [*self.root.errors, *self._problem_errors, *repeated_slugs(self.problems, self._invalid)]

    @cached_property
    def _enclosing_campaign(self) -> tuple[list[Finding], list[Finding]]:
        if self._lone and isinstance(self.tree, FolderTree):
            return check_enclosing_campaign(self.tree, self._lone)
        return [], []

    @cached_property
    def plan_hash(self) -> str:
        digest = PlanDigest(self.campaign)
        # Those on disk may be too large to hold together.
        for page in in_pages(self.problems, 1 if self.problems.is_on_disk else 100):
            digest.add(b",".join([each.plan for each in page]))
        return digest.finish(self.mechanisms.values())

    @property
    def plan(self) -> Plan:
        return self.make_plan(lazy=False)

    def make_plan(self, *, lazy: bool) -> Plan:
        """If `lazy`, its `problems` is no list, and each is decoded when it is used."""
        plan = plan_without_problems(self.campaign, self.mechanisms.values())
        plan.problems = PlannedProblems(self.problems) if lazy else list(PlannedProblems(self.problems))
        return plan

    @property
    def files(self) -> dict[str, Blob]:
        """Every file that was read: all that compiling it again needs."""
        files = {blob.location: blob for blob in self.root.files}
        for problem in self.problems:
            files.update(problem.files)
        return files

    def files_in_order(self) -> Iterator[Blob]:
        """The same files, in the order of their paths, without holding them all in memory."""
        shared = {blob.location: blob for blob in self.root.files}
        for problem in self.problems.special:
            if problem.mechanisms:
                shared.update(item for item in problem.files.items() if not item[0].startswith(problem.folder))
        in_order = self.problems.by_folder()
        own = (item for problem in in_order for item in sorted(problem.files.items()) if item[0] not in shared)
        return (blob for _, blob in heapq.merge(sorted(shared.items()), own))

    @property
    def pins(self) -> list[Pin]:
        of_mechanisms = [pin for each in self.mechanisms.values() for pin in each.pins]
        return of_mechanisms + [pin for problem in self.problems.special for pin in problem.pins]

    def mechanism_ids(self, kind: MechanismKind) -> list[str]:
        return sorted(name for name, each in self.mechanisms.items() if each.kind == kind)

    def is_at_root(self, mechanism_id: str) -> bool:
        """Whether the Campaign's root authors this mechanism, and not only a Problem's own folder."""
        return any(each.id == mechanism_id for each in self.root.mechanisms.own)

    def sealed_copies(self, sealing: Iterable[CompiledProblem], problems: Sequence[CompiledProblem]) -> list[Finding]:
        """An error for each public file that holds what one of `sealing`, or an unselected Problem, seals."""
        unused_files = [note.file for note in self.notes if note.code == UNUSED_FILE]
        search = SealedCopies(self.tree, chain(sealing, sealing_problems(self._unselected, problems)), self.cleared)
        return search.errors(problems, self.mechanisms.values(), unused_files, self.root.files)


def _own_mechanisms(problems: Iterable[CompiledProblem]) -> Iterator[Mechanism]:
    return (each for problem in problems for each in problem.mechanisms)

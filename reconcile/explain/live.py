"""A diff that stays in memory, and redoes only what an edit calls for. Its report always equals a fresh one."""

from bisect import bisect_left
from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from ..decide.preparation import DEFAULT_OPTIONS, PlanOptions, with_fixtures_checked
from ..package.compile import Package, compile_folders
from ..package.compiled import CompiledProblem, CompileResult
from ..package.folder_tree import FolderTree
from ..package.reader import Reader
from ..package.root import compile_root, problem_folders
from ..package.root_change import RootChange
from ..state.session import Session
from .diffing import ExplainedComparison, refused
from .narrowing import View
from .report import DiffReport


class LiveDiff:
    """Keeps each Problem folder's result, and the last comparison."""

    def __init__(self, folder: Path, view: View, options: PlanOptions = DEFAULT_OPTIONS) -> None:
        self._tree, self._view, self._options = FolderTree(folder), view, options
        self._root = compile_root(self._tree)
        self._results: dict[str, CompileResult] = {}
        # Set while an edit to a plain Problem can be decided by itself.
        self._explained: ExplainedComparison | None = None

    @property
    def is_campaign(self) -> bool:
        return self._root.is_campaign

    def report(self, session: Session, touched: Collection[str]) -> DiffReport:
        """`touched` are the Problem folders that may have changed, with "/" for anything outside them.

        A changed store comes as a new `session`.
        """
        if "/" in touched:
            self._follow_root()
        explained, self._explained = self._explained, None
        if explained and explained.comparison.session is session and all(each in self._results for each in touched):
            results = list(compile_folders(self._tree, self._root, sorted(touched)))
            if all(_stands_alone(self._results[each.folder], each) for each in results):
                self._results.update((each.folder, each) for each in results)
                if edited := _edited(explained.comparison.package, results):
                    explained.edit(edited)
                return self._keeping(explained)
        return self._compare_all(session, touched)

    def _follow_root(self) -> None:
        """Compile the root again, and keep the results that need only its new ids."""
        self._tree = FolderTree(self._tree.folder)
        before, self._root, self._explained = self._root, compile_root(self._tree), None
        kept = self._results.values() if before.terms == self._root.terms and before.is_campaign else ()
        change = RootChange(self._root.mechanisms)
        self._results = {
            each.folder: replace(each, problem=change.applied_to(each.problem))
            for each in kept
            if each.problem and each.problem.only_inherits
        }

    def _compare_all(self, session: Session, touched: Collection[str]) -> DiffReport:
        # A tree remembers how names are spelled on disk, and a rename may have changed that.
        self._tree = FolderTree(self._tree.folder)
        reader = Reader(self._tree)
        folders = problem_folders(reader, self._root)
        stale = [folder for folder in folders if folder in touched or folder not in self._results]
        known = self._results | {each.folder: each for each in compile_folders(self._tree, self._root, stale)}
        self._results = {folder: known[folder] for folder in folders}
        package = Package(self._tree, self._root, list(self._results.values()), reader, self._options.select)
        prepared = with_fixtures_checked(session, package)
        if prepared.errors:
            return refused(prepared)
        explained = ExplainedComparison(session, prepared, self._view, self._options.replace_checker)
        # Sealing ties Problems to one another, and to the clock.
        if explained.comparison.errors or any(each.problem and each.problem.sealed for each in self._results.values()):
            return explained.report()
        return self._keeping(explained)

    def _keeping(self, explained: ExplainedComparison) -> DiffReport:
        comparison = explained.comparison
        # In a store with seals, a conflict or a hidden file may end on a date, with no edit and no operation.
        if comparison.session.tables.sealed.is_empty() or not (
            comparison.reconciliation.conflicts or explained.hides_seals
        ):
            self._explained = explained
        return explained.report()


def _edited(package: Package, results: list[CompileResult]) -> dict[int, CompiledProblem]:
    """The Problems that differ from the package's, by their index in it. One that is not selected is left out."""
    problems, edited = package.problems, {}
    for problem in filter(None, (each.problem for each in results)):
        index = bisect_left(problems.slugs, problem.slug)
        if index < len(problems) and problems.slugs[index] == problem.slug and problems[index] != problem:
            edited[index] = problem
    return edited


def _stands_alone(before: CompileResult, after: CompileResult) -> bool:
    """Whether going from one to the other can change nothing about any other Problem, or about the package."""
    problems = before.problem, after.problem
    return (
        before.slug == after.slug
        and before.notes == after.notes
        and all(each and each.folder and each.is_plain for each in problems)
    )

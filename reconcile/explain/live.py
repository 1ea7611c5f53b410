"""A diff that stays in memory, and redoes only what an edit calls for. Its report always equals a fresh one."""

from bisect import bisect_left
from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from ..checkers.conformance import Conformance, check_conformance
from ..decide.comparison import Comparison
from ..decide.duplicates import possible_duplicates
from ..decide.preparation import Prepared
from ..package.compile import Package, compile_folders
from ..package.compiled import CompileResult
from ..package.folder_tree import FolderTree
from ..package.reader import Reader
from ..package.root import compile_root, problem_folders
from ..state.session import Session
from .diffing import ExplainedReview, refused
from .narrowing import View
from .report import DiffReport


class LiveDiff:
    """An edit outside the Problems' folders calls for a new one of these."""

    def __init__(self, folder: Path, view: View) -> None:
        self._tree, self._view = FolderTree(folder), view
        self._root = compile_root(self._tree)
        self._outcomes: dict[str, CompileResult] = {}
        # Set while an edit to a plain Problem can be reviewed by itself.
        self._explained: ExplainedReview | None = None

    @property
    def is_campaign(self) -> bool:
        return self._root.is_campaign

    def report(self, session: Session, touched: Collection[str]) -> DiffReport:
        """`touched` are the Problem folders that may have changed. A changed store comes as a new `session`."""
        explained, self._explained = self._explained, None
        if explained and explained.comparison.session is session and all(each in self._outcomes for each in touched):
            outcomes = compile_folders(self._tree, self._root, sorted(touched))
            if all(_stands_alone(self._outcomes[each.folder], each) for each in outcomes):
                self._outcomes.update((each.folder, each) for each in outcomes)
                if edited := self._edited(explained.comparison, outcomes):
                    self._review_again(explained, edited)
                return self._keeping(explained)
        return self._review_all(session, touched)

    def _review_all(self, session: Session, touched: Collection[str]) -> DiffReport:
        # A tree remembers how names are spelled on disk, and a rename may have changed that.
        self._tree = FolderTree(self._tree.folder)
        reader = Reader(self._tree)
        folders = problem_folders(reader, self._root)
        stale = [folder for folder in folders if folder in touched or folder not in self._outcomes]
        known = self._outcomes | {each.folder: each for each in compile_folders(self._tree, self._root, stale)}
        self._outcomes = {folder: known[folder] for folder in folders}
        package = Package(self._tree, self._root, list(self._outcomes.values()), reader)
        prepared = Prepared(package, Conformance() if package.errors else check_conformance(session, package))
        if prepared.errors:
            return refused(prepared)
        explained = ExplainedReview(session, prepared, self._view)
        # Sealing ties Problems to one another, and to the clock.
        if explained.comparison.errors or any(problem.sealed for problem in package.problems):
            return explained.report()
        return self._keeping(explained)

    def _keeping(self, explained: ExplainedReview) -> DiffReport:
        comparison = explained.comparison
        # In a store with seals, a conflict or a hidden file may end on a date, with no edit and no operation.
        if comparison.session.tables.sealed.is_empty() or not (
            comparison.reconciliation.conflicts or explained.hides_seals
        ):
            self._explained = explained
        return explained.report()

    @staticmethod
    def _edited(comparison: Comparison, outcomes: list[CompileResult]) -> dict[int, CompileResult]:
        """Those that differ from what was reviewed, by their place in slug order."""
        problems = comparison.package.problems
        places = {bisect_left(problems, each.slug or "", key=lambda problem: problem.slug): each for each in outcomes}
        return {place: each for place, each in sorted(places.items()) if each.problem != problems[place]}

    def _review_again(self, explained: ExplainedReview, edited: dict[int, CompileResult]) -> None:
        """A package is partial, so the edited Problems by themselves get the decisions that they get among the rest."""
        whole = explained.comparison
        part = Comparison(whole.session, Package(self._tree, self._root, list(edited.values())))
        entries, counts = whole.reconciliation.problems.copy(), whole.reconciliation.counts.copy()
        for place, step, entry in zip(edited, part.steps, part.reconciliation.problems, strict=True):
            counts[entries[place].action] -= 1
            counts[entry.action] += 1
            whole.package.problems[place], whole.steps[place], entries[place] = step.problem, step, entry
            explained.explainer.forget(entry.slug)
        explained.explain(zip(part.steps, part.reconciliation.problems, strict=True))
        warnings = possible_duplicates(whole.session, whole.campaign_slug or "", whole.campaign is None, whole.steps)
        whole.reconciliation = replace(whole.reconciliation, problems=entries, counts=counts, warnings=warnings)
        vars(whole.package).pop("plan_hash", None)


def _stands_alone(before: CompileResult, after: CompileResult) -> bool:
    """Whether going from one to the other can change nothing about any other Problem, or about the package."""
    problems = before.problem, after.problem
    return (
        before.slug == after.slug
        and before.notes == after.notes
        and all(each and each.folder and not (each.mechanisms or each.pins or each.sealed) for each in problems)
    )

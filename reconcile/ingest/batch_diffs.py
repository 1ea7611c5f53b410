"""A dry run's diff: each batch is explained as `diff` explains a package, and the batches are put together."""

from collections.abc import Iterable
from typing import TypeVar

from msgspec.structs import replace

from ..checkers.conformance import Conformance
from ..decide.comparison import Comparison
from ..decide.duplicates import duplicate_warnings
from ..decide.preparation import Prepared
from ..decide.reconciliation import NewMechanism, PlanWarning, ProblemEntry, reconciliation_of
from ..explain.diffing import ExplainedComparison
from ..explain.merging import merge_causes
from ..explain.narrowing import EVERYTHING, View
from ..explain.report import DiffReport
from .options import IngestOptions
from .report import IngestReport

T = TypeVar("T")


class BatchDiffs:
    def __init__(self, options: IngestOptions, *, is_published: bool) -> None:
        """`is_published` says that each batch goes to a copy of the store, where later batches will find it."""
        self._options, self._is_published = options, is_published
        self._whole = reconciliation_of(None, [])
        self._parts: list[DiffReport] = []
        self._in_full: DiffReport | None = None
        self._mechanisms: dict[str, NewMechanism] = {}
        # By fingerprint, the first Problem that an earlier batch would give that task.
        self._holders: dict[str, str] = {}

    def add(self, comparison: Comparison) -> list[PlanWarning]:
        """Add a batch that can be published. Returns its warnings, those about earlier batches among them."""
        part, whole = self._explained(comparison, EVERYTHING), self._whole
        assert part.reconciliation is not None
        if any(step.problem.slug == self._options.view.problem for step in comparison.steps):
            self._in_full = self._explained(comparison, View(self._options.view.problem))
        whole.campaign = whole.campaign or part.reconciliation.campaign
        whole.problems += part.reconciliation.problems
        whole.new_evaluations += part.reconciliation.new_evaluations
        for mechanism in part.reconciliation.new_mechanisms:
            self._mechanisms.setdefault(mechanism.id, mechanism)
        self._parts.append(replace(part, reconciliation=None))
        warnings = comparison.warnings if self._is_published else self._with_earlier_batches(comparison)
        whole.warnings += warnings
        return warnings

    def add_conflict(self, entry: ProblemEntry) -> None:
        self._whole.problems.append(entry)

    def fill(self, report: IngestReport) -> None:
        parts, whole = self._parts, self._whole
        whole.problems.sort(key=lambda entry: entry.slug)
        whole.counts, whole.checker_changes = report.counts, report.checker_changes
        whole.new_mechanisms = list(self._mechanisms.values())
        report.reconciliation, report.causes = whole, merge_causes(part.causes for part in parts)
        report.checker_causes = merge_causes(part.checker_causes for part in parts)
        report.campaign_causes = parts[0].campaign_causes if parts else []
        report.notes += _first(each for part in parts for each in part.notes if each not in report.notes)
        if self._in_full:
            counts = {cause.id: cause.count for cause in report.causes}
            report.causes = [replace(cause, count=counts.get(cause.id, cause.count)) for cause in self._in_full.causes]
            report.problem = self._in_full.problem

    def _explained(self, comparison: Comparison, view: View) -> DiffReport:
        prepared = Prepared(comparison.package, Conformance())
        report = ExplainedComparison(comparison.session, prepared, view, self._options.replace_checker).report()
        report.notes = _first(each for each in report.notes if each.code == "stale_revision_note")
        return report

    def _with_earlier_batches(self, comparison: Comparison) -> list[PlanWarning]:
        warned = {each.slug for each in comparison.warnings}
        changed = [step for step in comparison.steps if step.decision.action in ("create", "revise")]
        created = (step.problem for step in changed if step.current is None and step.problem.slug not in warned)
        across = [
            warning
            for problem in created
            if (holder := self._holders.get(problem.fingerprint))
            for warning in duplicate_warnings([problem], {problem.fingerprint: holder})
        ]
        for step in changed:
            self._holders.setdefault(step.problem.fingerprint, step.problem.slug)
        return comparison.warnings + across


def _first(items: Iterable[T]) -> list[T]:
    """A template repeats its note for every record, so one is enough."""
    return next(([each] for each in items), [])

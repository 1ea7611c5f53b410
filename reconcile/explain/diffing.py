"""`diff`: reconcile a package with the store and say why, but publish nothing."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from ...cas.errors import TfpCasError
from ..decide.checker_plan import Replaceable
from ..decide.comparison import Comparison
from ..decide.diff_id import StateDigest, diff_id_of
from ..decide.preparation import DEFAULT_OPTIONS, PlanOptions, Prepared, begin, finish
from ..decide.reconciliation import ProblemEntry
from ..decide.sealing import EXPOSED
from ..decide.step import Step
from ..model.findings import Finding
from ..package.compiled import CompiledProblem
from ..package.file_tree import FileTree, Source
from ..state.session import Session
from .checker_pairs import causes_of_pairs, replaced_checkers
from .narrowing import EVERYTHING, View
from .offline import offline_notes
from .remembered import RememberedDiff
from .report import DiffReport
from .shard_forecast import forecast

if TYPE_CHECKING:
    from .causes import Explainer

__all__ = ["DiffReport", "ExplainedComparison", "diff", "refused"]


def diff(
    session: Session, source: Source | FileTree, view: View = EVERYTHING, options: PlanOptions = DEFAULT_OPTIONS
) -> DiffReport:
    compilation = begin(session, source, options, to_store=False, save_cache=True)
    remembered = RememberedDiff(session, compilation, view, options)
    if report := remembered.load():
        return report
    prepared = finish(session, compilation, options)
    if prepared.errors:
        return refused(prepared)
    report = ExplainedComparison(session, prepared, view, options.replace_checker).report()
    remembered.save(prepared.package, report)
    return report


def refused(prepared: Prepared) -> DiffReport:
    report = DiffReport(prepared.errors, prepared.package.notes)
    report.conformance, report.images = prepared.conformance.results, prepared.conformance.images
    report.fail(prepared.refusal())
    return report


class ExplainedComparison:
    """A Comparison, with the edits behind it. The code that explains is loaded only if it is needed."""

    def __init__(self, session: Session, prepared: Prepared, view: View, replace_checker: Replaceable = False) -> None:
        # The diff id must name the very state that was compared.
        with session.store.reading():
            self.comparison = comparison = Comparison(session, prepared.package, replace_checker)
            self._state = StateDigest(session)
            self._state.add(comparison)
        self._conformance, self._view = prepared.conformance, view
        reconciliation = comparison.reconciliation
        if reconciliation.counts["revise"] or reconciliation.counts["update"] or view.problem:
            self._explain(zip(comparison.steps, reconciliation.problems, strict=True))

    @cached_property
    def explainer(self) -> "Explainer":
        from .causes import Explainer
        from .deltas import FULL_LINES, USUAL_LINES
        from .sides import Side

        comparison = self.comparison
        most_lines = FULL_LINES if self._view.problem else USUAL_LINES
        sealing = (step for step in comparison.steps if not step.is_plain)
        return Explainer(
            Side(comparison.session),
            Side(comparison.session, comparison.package, (step.problem for step in sealing)),
            most_lines,
        )

    @property
    def hides_seals(self) -> bool:
        return any(cause.delta.kind == "sealed" for cause in self.explainer.causes())

    def edit(self, edited: Mapping[int, CompiledProblem]) -> None:
        """Decide and explain these Problems again. `Comparison.edit` says which edits are allowed."""
        comparison = self.comparison
        self._state.remove(comparison.steps[index] for index in edited)
        comparison.edit(edited)
        steps, entries = comparison.steps, comparison.reconciliation.problems
        self._state.add(comparison, [steps[index] for index in edited])
        for problem in edited.values():
            self.explainer.forget(problem.slug)
        self._explain((steps[index], entries[index]) for index in edited)

    def _explain(self, entries: Iterable[tuple[Step, ProblemEntry]]) -> None:
        # With errors, a pinned Contract may seal a file that the package does not know to be sealed.
        if self.comparison.errors:
            return
        explainer = self.explainer
        explainer.explain_many(
            (entry.slug, entry.changes, step.current.value, step.problem)
            for step, entry in entries
            if entry.changes and not explainer.explain_as_before(entry.slug, entry.changes) and step.current
        )

    def report(self, shown_if_new: str | None = None) -> DiffReport:
        """A new Problem's content is shown only if the view is of that Problem, or its slug is `shown_if_new`."""
        comparison, reconciliation = self.comparison, self.comparison.reconciliation
        notes = comparison.notes + offline_notes(comparison.session) + self._ability_notes()
        report = DiffReport(comparison.errors, notes, comparison.package.plan_hash, reconciliation=reconciliation)
        report.conformance, report.images = self._conformance.results, self._conformance.images
        report.fail(comparison.refusal())
        if report.ok:
            report.diff_id = diff_id_of(comparison.package.plan_hash, self._state.hexdigest())
        if created := self._created(self._view.problem or shown_if_new):
            report.causes = self.explainer.created_causes(*created)
        elif reconciliation.counts["revise"] or reconciliation.counts["update"]:
            report.causes = self.explainer.causes(self._view.problem)
        # With errors, a pinned Contract may seal a file that the package does not know to be sealed.
        may_quote = not comparison.errors and all(each.code != EXPOSED for each in reconciliation.conflicts)
        if may_quote and (pairs := replaced_checkers(comparison)):
            report.checker_causes = causes_of_pairs(self.explainer, pairs)
        if reconciliation.campaign and reconciliation.campaign.changes:
            report.campaign_causes = self.explainer.campaign_causes(reconciliation.campaign.changes)
        if reconciliation.has_changes:
            report.shards = forecast(comparison.package, reconciliation)
        if self._view.problem:
            self._focus(report, self._view.problem)
        return self._view.narrow(report)

    def _ability_notes(self) -> list[Finding]:
        if self.comparison.reconciliation.has_changes:
            try:
                self.comparison.caller.require_author()
            except TfpCasError as error:
                return [Finding(self.comparison.caller.name, "", "may_not_publish", error.message)]
        return []

    def _created(self, slug: str | None) -> tuple[ProblemEntry, CompiledProblem] | None:
        comparison = self.comparison
        if slug is None or comparison.errors:
            return None
        both = zip(comparison.reconciliation.problems, comparison.steps, strict=True)
        return next(
            ((entry, step.problem) for entry, step in both if (entry.slug, entry.action) == (slug, "create")), None
        )

    def _focus(self, report: DiffReport, slug: str) -> None:
        from .single import explanation

        comparison, campaign = self.comparison, self.comparison.campaign_state
        step = next((step for step in comparison.steps if step.slug == slug), None)
        if step and step.current:
            owners = [step.current.value.owner, *([campaign.owner] if campaign else [])]
            if all(map(comparison.caller.manages, owners)):
                report.problem = explanation(
                    slug, step.current.value, step.problem, comparison.reconciliation.new_mechanisms
                )

"""`diff --rejudge`: what a package's checkers and inputs would make of the answers that are already recorded."""

from collections.abc import Sequence

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ..checkers.checker import checkers_of, stored_checker
from ..checkers.stage_inputs import StageInputs, from_package, from_store
from ..checkers.submission import submission_faults
from ..decide.pins import Pins
from ..decide.preparation import PlanOptions, prepare
from ..decide.reconciliation import CheckerChange
from ..explain.report import DiffReport
from ..model.rejudging import RejudgeEffect
from ..model.solving_records import JudgingRun
from ..model.task import Task, decode_task
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..package.file_tree import Source
from ..state.implementations import ImplementationLookup
from ..state.session import Session
from .judging import answer_of
from .rejudging import Rejudging
from .revisions import PinnedRevision, Revisions
from .standings import lowest_wins


def with_rejudged(session: Session, report: DiffReport, source: Source, options: PlanOptions) -> DiffReport:
    """Add to the `report` of this package's diff. A package that cannot be published judges nothing."""
    if not report.ok or report.reconciliation is None:
        return report
    report.rejudged, report.rejudge_effects = [], []
    if session.tables.submission_counts.is_empty():
        return report
    package = prepare(session, source, options, to_store=True).package
    if package.plan_hash != report.plan_hash:
        raise TfpCasError("stale_plan_hash", "The package changed while it was being read. Run the command again.")
    preview = _Preview(session, package, report.reconciliation.checker_changes)
    for slug in preview.slugs():
        rejudging, effect = preview.judge(slug)
        if effect.answers:
            report.rejudged += rejudging.changed()
            report.rejudge_effects.append(effect)
    return report


class _Preview:
    def __init__(self, session: Session, package: Package, changes: Sequence[CheckerChange]) -> None:
        self._session, self._package, self._changes = session, package, changes
        self._revisions, self._lookup = Revisions(session), ImplementationLookup(session)
        self._problems = Pins(session, package).resolve()
        self._by_slug = {each.slug: each for each in self._problems}
        self._authored = {each.id: each for each in checkers_of(package)}

    def slugs(self) -> list[str]:
        """The Problems with answers that the package may affect. A replaced checker may judge others than its own."""
        counts = self._session.tables.submission_counts
        slugs = [ref.name for ref in counts.scan()] if self._changes else counts.get_many(self._by_slug)
        problems, caller = self._session.tables.problems.get_many(slugs), self._session.caller()
        return sorted(slug for slug, ref in problems.items() if caller.manages(ref.value.owner) and self._affects(slug))

    def judge(self, slug: str) -> tuple[Rejudging, RejudgeEffect]:
        rejudging = Rejudging(self._session, self._revisions, slug)
        current, new_task = rejudging.current, self._new_task(slug)
        direction = None
        for revision, refs in rejudging.by_revision.items():
            if new_task and revision.shares_standings(current.task):
                inputs = self._package_inputs(self._by_slug[slug]) if new_task.verifier_contract else None
                direction = lowest_wins(new_task, inputs.contract if inputs else None)
                # A person's decision stands only for the stage that they decided.
                keep_reviews = new_task.verifier_contract == revision.task.verifier_contract
            elif self._replacements(revision):
                inputs, keep_reviews = self._with_new_checkers(revision), True
            else:
                continue
            fitting = []
            for ref in refs:
                answer = answer_of(self._session, ref.value)
                if inputs is None:
                    rejudging.add(ref, JudgingRun([], "unchecked"), keep_reviews=False)
                elif any(submission_faults(inputs.contract.submission_requirements, answer.artifacts, answer.summary)):
                    rejudging.add(ref, JudgingRun([], "error"), keep_reviews=False)
                else:
                    fitting.append(ref)
            if inputs and fitting:
                rejudging.judge(fitting, inputs, keep_reviews=keep_reviews)
        return rejudging, replace(rejudging.effect(minimizes_after=direction), new_standings=new_task is not None)

    def _affects(self, slug: str) -> bool:
        return bool(self._new_task(slug)) or any(map(self._replacements, self._revisions.all_of(slug).values()))

    def _new_task(self, slug: str) -> Task | None:
        """The package's task for this Problem, if answers to it would not compare with the recorded ones."""
        task = decode_task(self._by_slug[slug].task) if slug in self._by_slug else None
        current = next(iter(self._revisions.all_of(slug).values()))
        return task if task and not current.shares_standings(task) else None

    def _replacements(self, revision: PinnedRevision) -> dict[str, str]:
        """By stage, the id of the checker that would take over."""
        contract, owner = revision.task.verifier_contract, revision.ref.value.owner
        changes = [each for each in self._changes if (each.contract_id, each.owner) == (contract, owner)]
        stages = self._lookup.of(revision.ref).stages if changes else {}
        # A pinned Contract's checker changes only for the Problems that are published again.
        is_published = revision.slug in self._by_slug
        return {
            each.stage_key: each.after
            for each in changes
            if stages.get(each.stage_key) == each.before and (each.after in self._authored or is_published)
        }

    def _with_new_checkers(self, revision: PinnedRevision) -> StageInputs:
        inputs = from_store(self._session, revision.ref)
        for stage, name in self._replacements(revision).items():
            if checker := self._authored.get(name) or stored_checker(self._session, name):
                inputs.checkers[stage] = checker
        return inputs

    def _package_inputs(self, problem: CompiledProblem) -> StageInputs:
        return from_package(self._session, self._package, problem, self._problems)

"""`revert`: publish an earlier state again. Nothing is rewritten, so history keeps the mistake and its undoing."""

from functools import partial

from ...cas.errors import TfpCasError, usage_error
from ..decide.comparison import Comparison
from ..decide.diff_id import diff_id_of, require_plan, state_of
from ..decide.preparation import Prepared, prepare
from ..decide.reconciliation import CampaignEntry, ProblemEntry, Reconciliation, reconciliation_of
from ..explain.causes import Explainer
from ..explain.checker_pairs import causes_of_pairs, replaced_checkers
from ..explain.sides import Side
from ..publish.drafting import require_expected_state
from ..publish.publication import publish
from ..state.session import Session
from .earlier_package import earlier_package
from .report import RevertReport
from .target import Target, operation_target, revision_target


def revert(
    session: Session,
    name: str | None,
    number: int | None,
    *,
    dry_run: bool,
    expect: str | None,
    replace_checker: bool,
    note: str | None,
) -> RevertReport:
    """A dry run reports errors and conflicts, as `diff` does. Otherwise they are raised, as `draft` raises them."""
    if name is not None and number is None:
        find_target = partial(revision_target, session, name, replace_checker=replace_checker)
    elif number is not None and name is None:
        find_target = partial(operation_target, session, number)
    else:
        raise usage_error("Give either SLUG@N or --operation N.")
    if dry_run and expect is not None:
        raise usage_error("--expect publishes what a dry run showed, so leave out --dry-run.")
    version, target = session.store.last_version(), find_target()
    report = RevertReport([], list(target.notes), reverted=target.name, dry_run=dry_run, counts={}, kept=target.kept)
    _record(report, _conflicts(target))
    try:
        if prepared := _prepare(session, target, note, report):
            replaceable = replace_checker or target.speaks_for
            if dry_run:
                with session.store.reading():
                    _require_same(target, find_target() if session.store.last_version() != version else target)
                    comparison = Comparison(session, prepared.package, replaceable)
                    state = state_of(comparison)
                _explain(session, target, comparison, report)
                report.diff_id = diff_id_of(prepared.package.plan_hash, state)
                return report
            if expect is not None:
                require_plan(expect, prepared.package.plan_hash)
            with session.transaction("revert") as operation:
                _require_same(target, find_target() if operation.after_version != version else target)
                comparison = Comparison(session, prepared.package, replaceable)
                require_expected_state(comparison, operation, expect)
                _explain(session, target, comparison, report)
                if report.reconciliation and report.reconciliation.has_changes:
                    operation.details["reverts"] = target.name
                    publish(comparison, operation)
                    report.operation = operation.id
    except TfpCasError as error:
        if not dry_run or not (error.errors or error.reconciliation):
            raise
        report.errors = error.errors
        report.fail(error)
    return report


def _prepare(session: Session, target: Target, note: str | None, report: RevertReport) -> Prepared | None:
    """Compile the earlier state. None if there is nothing to go back to."""
    conflicts = _conflicts(target)
    if refusal := conflicts.refusal():
        refusal.details["reconciliation"] = conflicts
        raise refusal
    if not target.problems and not target.campaign:
        return None
    usual_note = f"Reverts to {target.name}." if "@" in target.name else f"Reverts {target.name}."
    tree, notes = earlier_package(session, target, note or usual_note)
    prepared = prepare(session, tree)
    report.notes += notes
    report.conformance, report.images = prepared.conformance.results, prepared.conformance.images
    if refusal := prepared.refusal():
        raise refusal
    report.plan_hash = prepared.package.plan_hash
    return prepared


def _conflicts(target: Target) -> Reconciliation:
    campaign = next((each for each in target.changed_since if isinstance(each, CampaignEntry)), None)
    problems = {each.slug: each for each in target.changed_since if isinstance(each, ProblemEntry)}
    return reconciliation_of(campaign, list(problems.values()))


def _require_same(before: Target, now: Target) -> None:
    if before != now:
        message = f"Someone changed this work while the revert of {before.name} was being prepared. Run it again."
        raise TfpCasError("stale_server_state", message)


def _record(report: RevertReport, reconciliation: Reconciliation) -> None:
    report.reconciliation, report.counts = reconciliation, reconciliation.counts


def _explain(session: Session, target: Target, comparison: Comparison, report: RevertReport) -> None:
    """Fill in the report, or raise why the revert cannot be published.

    Both sides are read from the store, since the package only pins the Skills and Contracts whose edits are wanted.
    """
    reconciliation = comparison.reconciliation
    _record(report, reconciliation)
    if refusal := comparison.refusal():
        raise refusal
    restored = {each.current.name: each for each in target.problems}
    explainer = Explainer(Side(session), Side(session), in_folders=target.campaign is not None)
    explainer.explain_many(
        (entry.slug, entry.changes, restored[entry.slug].current.value, restored[entry.slug].earlier)
        for entry in reconciliation.problems
        if entry.changes
    )
    report.causes = explainer.causes()
    campaign = reconciliation.campaign
    report.campaign_causes = explainer.campaign_causes((campaign and campaign.changes) or [])
    checkers = Explainer(Side(session), Side(session, comparison.package))
    report.checker_causes = causes_of_pairs(checkers, replaced_checkers(comparison))

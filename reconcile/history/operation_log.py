"""`log --operation`: what one operation did, explained as `diff` would have explained it beforehand."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from ..decide.changes import Change, Field
from ..decide.decision import Action
from ..decide.reconciliation import CampaignEntry, CheckerChange, ProblemEntry, reconciliation_of
from ..explain.causes import Explainer
from ..explain.checker_pairs import causes_of_pairs, implementation_pairs
from ..explain.sides import Side
from ..explain.single import changes_between
from ..model.records import CampaignState
from ..package.contract import CONTRACT_FILE
from ..state.access import Access
from ..state.implementations import ImplementationLookup, Stages, contract_of
from ..state.publications import is_publication
from ..state.session import Session
from .events import event_of, own_changes
from .log_report import LogReport, logged
from .operation_writes import OperationWrites, Write, find_operation
from .snapshot import Snapshot

CAMPAIGN_FIELDS: tuple[Field, ...] = ("title", "summary", "description_md")


def log_operation(session: Session, number: int) -> LogReport:
    writes = find_operation(session, number)
    entry, events = logged(writes.operation), []
    if not Access(session).sees_operation(writes.operation):
        # They may name the other user's cursors and uploads.
        entry.details = {}
    for write in writes.problems:
        kind, changes = own_changes(write.before.value if write.before else None, write.after.value)
        # All else that a Problem's own record holds is the checkers that it took with a pinned Contract.
        events.append(event_of(writes.operation, write.after, kind or "checker", changes))
    report = LogReport(operations=[entry], events=events)
    if is_publication(writes.operation):
        _explain(session, writes, report)
    return report


def _explain(session: Session, writes: OperationWrites, report: LogReport) -> None:
    explainer = Explainer(Side(session), Side(session), in_folders=True)
    entries, changed = [], []
    for write in writes.problems:
        slug, state = write.after.name, write.after.value
        if write.before is None:
            entries.append(ProblemEntry(slug, "create", state.id))
        elif changes := changes_between(earlier := write.before.value, state):
            number = None if state.revision.id == earlier.revision.id else state.revision.number
            action: Action = "revise" if number else "update"
            entries.append(ProblemEntry(slug, action, state.id, earlier.revision.id, number, changes=changes))
            changed.append((slug, changes, earlier, state))
    explainer.explain_many(changed)
    campaign = next(map(_campaign_entry, writes.campaigns), None)
    checker_changes = _checker_changes(session, writes)
    report.reconciliation = reconciliation_of(campaign, entries, (), checker_changes)
    # A noop writes nothing, so only its count is known.
    report.reconciliation.counts["noop"] = writes.operation.details["counts"].get("noop", 0)
    report.causes = explainer.causes()
    report.campaign_causes = explainer.campaign_causes((campaign and campaign.changes) or [])
    pairs = implementation_pairs(checker_changes, _moves_to_another_contract(session, writes))
    report.checker_causes = causes_of_pairs(explainer, pairs)


def _campaign_entry(write: Write[CampaignState]) -> CampaignEntry:
    slug, state = write.after.name, write.after.value
    if write.before is None:
        return CampaignEntry(slug, "create", state.id)
    values = ((field, getattr(write.before.value, field), getattr(state, field)) for field in CAMPAIGN_FIELDS)
    changes = [Change(field, False, before, after) for field, before, after in values if before != after]
    return CampaignEntry(slug, "update", state.id, changes=changes)


def _checker_changes(session: Session, writes: OperationWrites) -> list[CheckerChange]:
    if recorded := writes.operation.details.get("checker_changes"):
        return msgspec.convert(recorded, list[CheckerChange])
    # Format 1 did not record them in the log.
    replaced = [(each.before.value, each.after) for each in writes.checkers if each.before]
    then = Snapshot(session, writes.operation.id).scan(session.tables.problems) if replaced else ()
    judged = Counter((contract_of(ref.value.revision.task), ref.value.owner) for ref in then)
    return [
        CheckerChange(contract, stage, owner, before[stage], name, judged[contract, owner], CONTRACT_FILE)
        for before, after in replaced
        for contract, _, owner in [after.name.partition("/")]
        for stage, name in after.value.items()
        if before.get(stage, name) != name
    ]


def _moves_to_another_contract(session: Session, writes: OperationWrites) -> Iterator[tuple[Stages, Stages]]:
    lookup, snapshot = ImplementationLookup(session), Snapshot(session, writes.operation.id)
    for write in writes.problems:
        before, after = write.before, write.after
        if before and contract_of(before.value.revision.task) != contract_of(after.value.revision.task):
            yield lookup.of(before, writes.operation.after_version).stages, snapshot.checkers(after).stages

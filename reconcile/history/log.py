"""`log`: a Problem's revisions and replaced checkers, or the store's operations, newest first."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from ..decide.changes import Change, task_changes
from ..explain.causes import Explainer
from ..explain.checker_causes import stored_checker_causes
from ..explain.report import Cause
from ..explain.sides import Side
from ..model.reports import Report
from ..model.task import decode_task
from ..state.access import Access, revisions_of
from ..state.implementations import ImplementationLookup, Stages, checker_versions, contract_of
from ..state.lookup import find_problem
from ..state.session import Session


class LoggedRevision(Struct):
    id: str
    revision_number: int
    created_by: str
    created_at: str
    changelog_md: str | None
    fingerprint: str
    adopted: bool
    changes: list[Change]
    causes: list[Cause]


class LoggedOperation(Struct):
    id: int
    command: str
    user: str
    at: str
    details: dict[str, Any]


class LoggedCheckerChange(Struct):
    """One stage's checker was replaced while the Problem kept its Contract. `before` and `after` are their ids.

    `revision_number` is the revision that was current once the operation had ended.
    """

    operation: int
    user: str
    at: str
    revision_number: int
    contract_id: str
    stage_key: str
    before: str
    after: str
    causes: list[Cause]


class LogReport(Report):
    """It has `revisions` and `checker_changes` for a slug, and otherwise `operations`."""

    revisions: list[LoggedRevision] | UnsetType = UNSET
    checker_changes: list[LoggedCheckerChange] | UnsetType = UNSET
    operations: list[LoggedOperation] | UnsetType = UNSET


def stream_revisions(session: Session, slug: str) -> Iterator[LoggedRevision]:
    states = [ref.value for ref in revisions_of(session, find_problem(session, slug).ref)]
    store = Side(session)
    for state, earlier in zip_longest(states, states[1:]):
        revision, explainer, changes = state.revision, Explainer(store, store), []
        if earlier:
            changes = task_changes(decode_task(earlier.revision.task), decode_task(revision.task))
            explainer.explain(slug, changes, earlier, state)
        yield LoggedRevision(
            id=revision.id,
            revision_number=revision.number,
            created_by=revision.created_by,
            created_at=revision.created_at,
            changelog_md=revision.note,
            fingerprint=revision.fingerprint,
            adopted=revision.adopted,
            changes=changes,
            causes=explainer.causes(),
        )


def checker_changes(session: Session, slug: str) -> list[LoggedCheckerChange]:
    latest, lookup = find_problem(session, slug).ref, ImplementationLookup(session)
    history = list(session.tables.problems.history(latest))
    # Each operation counts once, as it left things.
    last_versions = {operation: version for version, operation in checker_versions(session, latest)}
    changes, earlier_contract, earlier = [], None, Stages()
    for number, version in last_versions.items():
        revision = next(ref for ref in history if ref.version <= version).value.revision
        contract, stages = contract_of(revision.task), lookup.of(latest, version).stages
        for stage, after in stages.items():
            if contract and contract == earlier_contract and (before := earlier.get(stage, after)) != after:
                done, causes = session.store.operations.get(number), stored_checker_causes(session, before, after)
                changes.append(
                    LoggedCheckerChange(
                        number, done.user, done.at, revision.number, contract, stage, before, after, causes
                    )
                )
        earlier_contract, earlier = contract, stages
    return changes[::-1]


def stream_operations(session: Session) -> Iterator[LoggedOperation]:
    access = Access(session)
    for operation in session.store.operations.newest_first():
        if access.sees_operation(operation):
            yield LoggedOperation(operation.id, operation.command, operation.user, operation.at, operation.details)


def log(session: Session, slug: str | None) -> LogReport:
    if slug is None:
        return LogReport(operations=list(stream_operations(session)))
    return LogReport(revisions=list(stream_revisions(session, slug)), checker_changes=checker_changes(session, slug))

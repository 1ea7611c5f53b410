"""`log`: a Problem's revisions, or the store's operations, newest first."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from ..decide.changes import Change, task_changes
from ..explain.causes import Explainer
from ..explain.report import Cause
from ..explain.sides import Side
from ..model.reports import Report
from ..model.task import decode_task
from ..state.access import Access, revisions_of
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


class LogReport(Report):
    """`revisions` for a slug, and otherwise `operations`."""

    revisions: list[LoggedRevision] | UnsetType = UNSET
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


def stream_operations(session: Session) -> Iterator[LoggedOperation]:
    access = Access(session)
    for operation in session.store.operations.newest_first():
        if access.sees_operation(operation):
            yield LoggedOperation(operation.id, operation.command, operation.user, operation.at, operation.details)


def log(session: Session, slug: str | None) -> LogReport:
    if slug is None:
        return LogReport(operations=list(stream_operations(session)))
    return LogReport(revisions=list(stream_revisions(session, slug)))

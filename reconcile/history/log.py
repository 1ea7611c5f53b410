"""`log`: the changes to one Problem, or the store's operations, newest first."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise

from ...cas.errors import usage_error
from ...cas.refs import Ref
from ..decide.changes import task_changes
from ..explain.causes import Explainer
from ..explain.checker_causes import stored_checker_causes
from ..explain.sides import Side
from ..model.records import ProblemState
from ..model.task import decode_task
from ..state.access import Access, revisions_of
from ..state.implementations import contract_of
from ..state.lookup import find_problem
from ..state.session import Session
from .events import Timeline
from .log_report import LoggedCheckerChange, LoggedOperation, LoggedRevision, LogReport, logged
from .operation_log import log_operation
from .paging import first_of


def log(session: Session, slug: str | None, operation: int | None, limit: int | None) -> LogReport:
    if operation is not None:
        if slug is not None or limit is not None:
            raise usage_error("The log of one operation covers all that it did, so it takes no slug and no limit.")
        return log_operation(session, operation)
    if slug is None:
        operations, has_more = first_of(stream_operations(session), limit)
        return LogReport(operations=operations, has_more=has_more)
    latest = find_problem(session, slug).ref
    events, has_more = first_of(Timeline(session, latest).events(), limit)
    checker_changes = [
        LoggedCheckerChange(
            event.operation,
            event.user,
            event.at,
            event.revision_number,
            contract_of(state.revision.task) or "",
            change.stage,
            change.before,
            change.after,
            stored_checker_causes(session, change.before, change.after),
        )
        for event, state in events
        for change in event.changes
        if change.stage
    ]
    return LogReport(
        revisions=list(islice(_revisions(session, latest), limit if has_more else None)),
        events=[event for event, _ in events],
        checker_changes=checker_changes,
        has_more=has_more,
    )


def stream_operations(session: Session) -> Iterator[LoggedOperation]:
    return map(logged, filter(Access(session).sees_operation, session.store.operations.newest_first()))


def _revisions(session: Session, latest: Ref[ProblemState]) -> Iterator[LoggedRevision]:
    store = Side(session)
    for ref, earlier in pairwise(chain(revisions_of(session, latest), [None])):
        assert ref is not None
        revision, explainer, changes = ref.value.revision, Explainer(store, store), []
        if earlier:
            changes = task_changes(decode_task(earlier.value.revision.task), decode_task(revision.task))
            explainer.explain(ref.name, changes, earlier.value, ref.value)
        yield LoggedRevision(
            id=revision.id,
            revision_number=revision.number,
            created_by=revision.created_by,
            proposed_by=revision.proposed_by,
            created_at=revision.created_at,
            changelog_md=revision.note,
            fingerprint=revision.fingerprint,
            adopted=revision.adopted,
            changes=changes,
            causes=explainer.causes(),
        )

"""Everything that has happened to one Problem, newest first. It reads only as far back as it is asked to."""

from collections.abc import Iterator
from functools import cache
from itertools import chain, islice, pairwise
from typing import Any, Literal

from msgspec import Struct

from ...cas.operations import Operation
from ...cas.refs import Ref
from ..decide.changes import metadata_changes, task_changes
from ..model.records import ProblemState
from ..model.task import decode_task
from ..state.implementations import ImplementationLookup, choice_name, contract_of
from ..state.session import Session

EventKind = Literal["create", "revise", "update", "archive", "restore", "visibility", "checker", "unseal"]


class EventChange(Struct, omit_defaults=True, gc=False):
    """Content stands here by hash or id. `stage` is set where `field` is `checker`."""

    field: str
    before: Any
    after: Any
    stage: str | None = None


class Event(Struct, gc=False):
    """What one operation did to one Problem. `revision_number` is the revision that was current once it had ended.

    `kind` is `checker` only if nothing else changed: a revision or an update may replace a checker as well.
    """

    slug: str
    kind: EventKind
    operation: int
    command: str
    user: str
    at: str
    revision_number: int
    changes: list[EventChange]
    # Who made the proposal, if `user` only accepted it.
    proposed_by: str | None = None


def event_of(operation: Operation, ref: Ref[ProblemState], kind: EventKind, changes: list[EventChange]) -> Event:
    number, proposer = ref.value.revision.number, operation.details.get("proposed_by")
    return Event(
        ref.name,
        kind,
        operation.id,
        operation.command,
        operation.user,
        operation.at,
        number,
        changes,
        None if proposer == operation.user else proposer,
    )


def own_changes(before: ProblemState | None, after: ProblemState) -> tuple[EventKind | None, list[EventChange]]:
    """The difference between two records of a Problem. A visibility of `inherit` follows the Campaign's."""
    if before is None:
        return "create", []
    if before.status != after.status:
        kind: EventKind = "archive" if after.status == "archived" else "restore"
        return kind, [EventChange("status", before.status, after.status)]
    if before.visibility != after.visibility:
        return "visibility", [EventChange("visibility", before.visibility or "inherit", after.visibility or "inherit")]
    of_task = task_changes(decode_task(before.revision.task), decode_task(after.revision.task))
    changes = [EventChange(each.field, each.before, each.after) for each in of_task + metadata_changes(before, after)]
    return "revise" if before.revision.id != after.revision.id else "update" if changes else None, changes


class Timeline:
    """A Problem also changes through three records beside its own: its checkers, its Campaign and its evaluation."""

    def __init__(self, session: Session, latest: Ref[ProblemState]) -> None:
        self._store, self._tables, self._latest = session.store, session.tables, latest
        self._lookup = ImplementationLookup(session)
        self._writes = cache(self._read_writes)

    def events(self) -> Iterator[tuple[Event, ProblemState]]:
        """Each event, with the Problem as it left it."""
        steps, length = self._steps(self._store.operations.last_id() + 1), 1
        # Each batch is longer than the last, since most callers want either the first event or all of them.
        while batch := list(islice(steps, length)):
            length *= 2
            operations = self._store.operations.get_many({number for number, _, _ in batch})
            for number, before, after in batch:
                if event := self._event(operations[number], before, after):
                    yield event, after.value

    def _steps(self, until: int) -> Iterator[tuple[int, Ref[ProblemState] | None, Ref[ProblemState]]]:
        """Each operation that may have changed the Problem, with its record before and after."""
        for ref, earlier in pairwise(chain(self._tables.problems.history(self._latest), [None])):
            assert ref is not None
            beside = {number for writes in self._records_beside(ref.value) for number in writes}
            yield from ((number, ref, ref) for number in sorted(beside, reverse=True) if ref.operation < number < until)
            yield ref.operation, earlier, ref
            until = ref.operation

    def _event(self, operation: Operation, before: Ref[ProblemState] | None, after: Ref[ProblemState]) -> Event | None:
        state = after.value
        kind, changes = own_changes(before.value if before else None, state)
        choices, campaigns, evaluations = self._records_beside(state)
        if before and contract_of(before.value.revision.task) == contract_of(state.revision.task):
            choice = choices.get(operation.id)
            end = max(after.version, choice.version if choice else operation.after_version)
            old, new = self._lookup.of(before, operation.after_version).stages, self._lookup.of(after, end).stages
            replaced = [stage for stage in new if old.get(stage, new[stage]) != new[stage]]
            changes += [EventChange("checker", old[stage], new[stage], stage) for stage in replaced]
            kind = kind or ("checker" if replaced else None)
        if not kind and (campaign := campaigns.get(operation.id)) and campaign.previous:
            earlier = self._tables.campaigns.at_version(campaign.previous)
            was, now = (state.effective_visibility(each.value if each else None) for each in (earlier, campaign))
            if was != now:
                kind, changes = "visibility", [EventChange("visibility", was, now)]
        if not kind and (evaluation := evaluations.get(operation.id)) and evaluation.value.release_event:
            kind = "unseal"
        return event_of(operation, after, kind, changes) if kind else None

    def _records_beside(self, state: ProblemState) -> tuple[dict[int, Ref[Any]], ...]:
        contract = contract_of(state.revision.task)
        return (
            self._writes("implementations", contract and choice_name(contract, state.owner)),
            self._writes("campaigns", state.campaign),
            self._writes("evaluations", state.revision.evaluation_id),
        )

    def _read_writes(self, table_name: str, name: str | None) -> dict[int, Ref[Any]]:
        """The versions of one record, by the operation that wrote each."""
        table = getattr(self._tables, table_name)
        latest = table.get(name) if name else None
        return {ref.operation: ref for ref in table.history(latest)} if latest else {}

"""Read and write Submissions. `save` is their one writer, and keeps the Outcomes and the queues in step with them."""

import os
from collections.abc import Collection, Iterator, Sequence
from typing import TypeVar

from msgspec import Struct

from ...cas.errors import damaged
from ...cas.operations import Operation
from ...cas.refs import Ref, Refs, Swap
from ..model.solving_records import OUTCOMES_PER_PAGE, Lease, Outcome, SubmissionRecord, outcome_of
from ..state.session import Session
from .revisions import PinnedRevision

T = TypeVar("T")
_PAGES_READ_TOGETHER = 64


class Change(Struct):
    """A Submission's next state. `lease` is for one that then waits for a checker, and None keeps the one it has."""

    id: str
    before: Ref[SubmissionRecord] | None
    after: SubmissionRecord
    revision: PinnedRevision
    lease: Lease | None = None


def new_id(prefix: str) -> str:
    return f"{prefix}_{os.urandom(13).hex()}"


def save(session: Session, operation: Operation, changes: Sequence[Change]) -> None:
    tables = session.tables
    tables.submissions.swap(operation, [Swap(each.id, each.before, each.after) for each in changes])
    _save_outcomes(session, operation, changes)
    for_checker: dict[str, Lease | None] = {}
    for_person: dict[str, str | None] = {}
    for each in changes:
        if stage := each.revision.waiting_stage(each.after):
            if stage.kind == "sandbox":
                for_checker[each.id] = each.lease
            else:
                for_person[each.id] = each.after.slug
    names = [each.id for each in changes]
    _keep_only(operation, tables.queued, names, for_checker, Lease())
    _keep_only(operation, tables.awaiting, names, for_person, "")


def load(session: Session, names: Collection[str]) -> dict[str, Ref[SubmissionRecord]]:
    """Submissions that another record names."""
    found = session.tables.submissions.get_many(names)
    if lost := set(names) - found.keys():
        raise damaged(f"The record of submission {min(lost)}")
    return found


def outcomes_of(session: Session, slug: str) -> list[Outcome]:
    """Those of every Submission to a Problem, in the order of their numbers."""
    with session.store.reading():
        return read_pages(session, slug, page_names(session, slug))


def newest_outcomes(session: Session, slug: str, before: int | None = None) -> Iterator[Outcome]:
    """From the newest back, or from the one before the Submission with the number `before`."""
    end = (session.tables.submission_counts.value(slug) or 0) if before is None else before
    while end > 0:
        first = max(0, _pages_for(end) - _PAGES_READ_TOGETHER)
        rows = read_pages(session, slug, _names(slug, range(first, _pages_for(end))))
        yield from reversed(rows[: end - first * OUTCOMES_PER_PAGE])
        end = first * OUTCOMES_PER_PAGE


def _pages_for(count: int) -> int:
    return -(-count // OUTCOMES_PER_PAGE)


def _names(slug: str, numbers: range) -> list[str]:
    return [f"{slug}/{number}" for number in numbers]


def page_names(session: Session, slug: str) -> list[str]:
    """Of the refs that hold a Problem's outcomes, oldest first."""
    return _names(slug, range(_pages_for(session.tables.submission_counts.value(slug) or 0)))


def read_pages(session: Session, slug: str, names: list[str]) -> list[Outcome]:
    found = session.tables.outcomes.get_many(names)
    if len(found) < len(names):
        raise damaged(f"The list of Submissions to {slug}")
    return [each for name in names for each in found[name].value]


def _save_outcomes(session: Session, operation: Operation, changes: Sequence[Change]) -> None:
    by_page: dict[str, list[Change]] = {}
    for each in changes:
        by_page.setdefault(each.after.outcome_page, []).append(each)
    stored, swaps = session.tables.outcomes.get_many(by_page), []
    for name, members in by_page.items():
        rows = list(stored[name].value) if name in stored else []
        for each in members:
            place = each.after.number % OUTCOMES_PER_PAGE
            if [row.submission_id for row in rows[place:][:1]] != [each.id] * bool(each.before) or place > len(rows):
                raise damaged(f"The list of Submissions to {each.after.slug}")
            rows[place : place + 1] = [outcome_of(each.id, each.after)]
        swaps.append(Swap(name, stored.get(name), rows))
    session.tables.outcomes.swap(operation, swaps)


def _keep_only(operation: Operation, table: Refs[T], names: list[str], wanted: dict[str, T | None], usual: T) -> None:
    """Of `names`, leave only the `wanted` in the table. None keeps a ref's value, and gives a new ref the usual one."""
    stored = table.get_many(names)
    for name, ref in stored.items():
        if name not in wanted:
            table.delete(operation, ref)
    written = {name: value for name, value in wanted.items() if value is not None or name not in stored}
    table.swap(operation, [Swap(name, stored.get(name), value or usual) for name, value in written.items()])

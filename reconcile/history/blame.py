"""`blame`: who last changed each field of a Problem, and each line of its statement."""

from collections.abc import Iterator

from msgspec import Struct

from ..decide.changes import METADATA_FIELDS, TASK_FIELDS
from ..explain.alignment import differences
from ..model.records import ProblemState
from ..model.reports import Report
from ..model.task import decode_task
from ..state.implementations import ImplementationLookup
from ..state.lookup import find_revision
from ..state.session import Session
from .events import Event, Timeline
from .paging import in_batches
from .search_cache import texts_at


class BlamedField(Struct):
    field: str
    revision_number: int
    operation: int
    user: str
    at: str


class BlamedLine(Struct, gc=False):
    number: int
    text: str
    revision_number: int
    operation: int
    user: str
    at: str


class BlameReport(Report):
    """`fields` leaves out a part of the task that the Problem has never had, such as a benchmark.

    For a change that came from a proposal, `user` is the one who proposed it.
    """

    slug: str
    revision_number: int
    fields: list[BlamedField]
    lines: list[BlamedLine]


def blame(session: Session, name: str) -> BlameReport:
    found, named = find_revision(session, name)
    number, task = named.value.revision.number, decode_task(named.value.revision.task)
    events = [each for each in Timeline(session, found.ref).events() if each[0].revision_number <= number]
    last_changes: dict[str, Event] = {}
    for event, _ in events:
        for change in event.changes:
            last_changes.setdefault(change.field, event)
    # A checker also comes and goes with its Contract.
    if moved := last_changes.get("verifier_contract"):
        last_changes["checker"] = max(moved, last_changes.get("checker", moved), key=lambda each: each.operation)
    present = [field for field, attribute in TASK_FIELDS.items() if getattr(task, attribute) or field in last_changes]
    checker = ["checker"] if ImplementationLookup(session).of(named).stages else []
    fields = [
        BlamedField(field, event.revision_number, event.operation, event.proposed_by or event.user, event.at)
        for field in (*METADATA_FIELDS, *present, *checker, "status", "visibility")
        for event in [last_changes.get(field, events[-1][0])]
    ]
    lines = sorted(_blamed_lines(session, named.value, events), key=lambda line: line.number)
    return BlameReport(found.ref.name, number, fields, lines)


def _blamed_lines(
    session: Session, state: ProblemState, events: list[tuple[Event, ProblemState]]
) -> Iterator[BlamedLine]:
    def lines_of(text: str) -> list[str]:
        return text.removesuffix("\n").split("\n")

    replaced = {
        event.operation: change.before
        for event, _ in events
        for change in event.changes
        if change.field == "statement_md"
    }
    # Newest first, like the events.
    addresses = [decode_task(state.revision.task).statement, *replaced.values()]
    statements = (lines_of(text) for batch in in_batches(addresses) for text in texts_at(session, batch))
    lines = next(statements)
    # For each line of `lines`, its number in the statement that is being blamed, or 0 if it is not there.
    numbers = list(range(1, len(lines) + 1))
    for event, _ in events:
        if event.operation in replaced or event.kind == "create":
            earlier = next(statements, [])
            for old, new in reversed(list(differences(earlier, lines))):
                for place in filter(numbers.__getitem__, new):
                    who = event.revision_number, event.operation, event.proposed_by or event.user, event.at
                    yield BlamedLine(numbers[place], lines[place], *who)
                numbers[new.start : new.stop] = [0] * len(old)
            lines = earlier
            if not any(numbers):
                return

"""Find out whether a publication would take back what another user has changed since the caller last published."""

from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise

from ...cas.errors import TfpCasError
from ..model.records import ProblemState
from ..model.task import decode_task
from ..package.compiled import CompiledProblem
from ..state.publications import is_publication
from ..state.session import Session
from .changes import METADATA_FIELDS, TASK_FIELDS, statement_of
from .reconciliation import PlanWarning
from .step import Step

UNDOES_CHANGE = "undoes_change"
# How many of a Problem's earlier records are read, at most.
_RECORDS_READ = 50


class LaterChanges:
    """Answers for the Problems of one publication. If the caller published one last, that costs no further read."""

    def __init__(self, session: Session) -> None:
        self._session, self._operation = session, cache(session.store.operations.get)

    def undone_by(self, step: Step) -> PlanWarning | None:
        """A warning, if this step would take back another user's change to its Problem."""
        if (last := step.last_changed_in) is None or self._is_callers(last) or (current := step.current) is None:
            return None
        for after, before in pairwise(islice(self._session.tables.problems.history(current), _RECORDS_READ)):
            if self._is_callers(after.operation):
                break
            if fields := list(self._undone_fields(before.value, after.value, current.value, step.problem)):
                change = self._operation(after.operation)
                message = (
                    f"{current.name}: this takes back the change to {', '.join(fields)} that {change.user} made at "
                    f"{change.at}, in operation {change.id}. If your files are out of date, update them first."
                )
                return PlanWarning(UNDOES_CHANGE, current.name, current.name, message)
        return None

    def _is_callers(self, number: int) -> bool:
        """Whether the caller published in this operation. To archive or share says nothing of their files."""
        operation = self._operation(number)
        return operation.user == self._session.user and is_publication(operation)

    def _undone_fields(
        self, before: ProblemState, after: ProblemState, current: ProblemState, planned: CompiledProblem
    ) -> Iterator[str]:
        tasks = [decode_task(each.revision.task) for each in (before, after, current)] + [decode_task(planned.task)]
        values = {name: [getattr(each, attribute) for each in tasks] for name, attribute in TASK_FIELDS.items()}
        values |= {
            name: [getattr(each, name) for each in (before, after, current, planned)] for name in METADATA_FIELDS
        }
        for name, (old, new, now, wanted) in values.items():
            if old != new and now != wanted:
                if name == "statement_md":
                    texts = [*map(self._statement, (old, new, now)), statement_of(planned)]
                    parts = [{line for line in text.split("\n") if line.strip()} for text in texts]
                else:
                    parts = [_parts(each) for each in (old, new, now, wanted)]
                if wanted == old or _takes_back(*parts):
                    yield name

    def _statement(self, address: str) -> str:
        """A damaged one counts as a single line, its address, since this very package may be meant to heal it."""
        try:
            return self._session.store.objects.read(address).decode()
        except TfpCasError as error:
            if error.code != "corrupt_object":
                raise
            return address


def _parts(value: object) -> set[str]:
    return {repr(each) for each in (value if isinstance(value, list) else [value])}


def _takes_back(old: set[str], new: set[str], now: set[str], wanted: set[str]) -> bool:
    """Whether a part that the change removed would return or, if it only added parts, they would all go."""
    if removed := old - new:
        return bool(removed & (wanted - now))
    added = (new - old) & now
    return bool(added) and added.isdisjoint(wanted)

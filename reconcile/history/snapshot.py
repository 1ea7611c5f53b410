"""The store as it stood after one operation, which stays the same while others publish."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby, takewhile
from typing import TypeVar

from ...cas.database import PAGE_ROWS
from ...cas.errors import TfpCasError, damaged
from ...cas.pages import in_pages
from ...cas.refs import Ref, Refs
from ..model.records import ProblemState
from ..state.implementations import ImplementationLookup, InForce, Stages, contract_of
from ..state.session import Session
from .moments import Moment, operation_at
from .paging import in_batches

T = TypeVar("T")


def as_they_stood(table: Refs[T], refs: Sequence[Ref[T]], operation: int) -> list[Ref[T] | None]:
    """Each ref as it was once that operation had ended, or None if it came later. Each step back is one query."""
    found: list[Ref[T] | None] = list(refs)
    while later := {place: ref for place, ref in enumerate(found) if ref and ref.operation > operation}:
        for place, earlier in zip(later, table.previous_of(list(later.values())), strict=True):
            found[place] = earlier
    return found


class Snapshot:
    def __init__(self, session: Session, at: Moment | None = None) -> None:
        """With no `at`, it is the store as it stands now."""
        self._tables, self.lookup = session.tables, ImplementationLookup(session)
        self.operation = session.store.operations.last_id() if at is None else operation_at(session, at)
        self._choice = cache(self._find_choice)

    def then(self, table: Refs[T], latest: Ref[T] | None) -> Ref[T] | None:
        """The version of a ref that was current then, if it existed."""
        return latest and as_they_stood(table, [latest], self.operation)[0]

    def each_then(self, table: Refs[T], refs: Iterable[Ref[T]]) -> Iterator[tuple[Ref[T], Ref[T]]]:
        """Each of these refs that existed then, and the version that it had."""
        for batch in in_batches(refs):
            pairs = zip(batch, as_they_stood(table, batch, self.operation), strict=True)
            yield from ((latest, then) for latest, then in pairs if then)

    def required(self, table: Refs[T], latest: Ref[T]) -> Ref[T]:
        """Like `then`, for work that the caller named."""
        if ref := self.then(table, latest):
            return ref
        cure = "`tfp-cas log` says when it was first published."
        raise TfpCasError("not_found", f"{latest.name} did not exist yet at operation {self.operation}. {cure}")

    def scan(
        self, table: Refs[T], scope: str | None = None, after: str = "", where: Callable[[T], bool] = lambda _: True
    ) -> Iterator[Ref[T]]:
        """`where` is asked about each ref's value of today, since today's visibility is what counts."""
        latest = (ref for ref in table.scan(scope=scope, after=after) if where(ref.value))
        return (then for _, then in self.each_then(table, latest))

    def changes(
        self, table: Refs[T], after_version: int, where: Callable[[T], bool] = lambda _: True
    ) -> Iterator[Ref[T]]:
        """The refs that changed after that version, each at its last change, oldest first."""
        versions = takewhile(lambda ref: ref.operation <= self.operation, table.versions_after(after_version))
        for page in in_pages(versions, PAGE_ROWS):
            names = {ref.name for ref in page}
            latest = table.get_many(names)
            if lost := names - latest.keys():
                raise damaged(f"The record of {table.kind} {min(lost)}")
            wanted = (ref for ref in latest.values() if where(ref.value))
            current_then = {then.version for _, then in self.each_then(table, wanted)}
            yield from (ref for ref in page if ref.version in current_then)

    def checkers(self, problem: Ref[ProblemState]) -> InForce:
        choice = self._choice_for(problem)
        return self.lookup.of(problem, max(problem.version, choice.version if choice else 0))

    def checkers_replaced_in(self, problem: Ref[ProblemState]) -> int | None:
        """The operation that last replaced a checker of this Problem, if it came after the Problem's last change."""
        choice = self._choice_for(problem)
        return choice.operation if choice and choice.operation > problem.operation else None

    def replacing_operations(self, after_version: int) -> Iterator[int]:
        """The operations after that version whose replacement of a checker still stands."""
        choices = filter(self._replaces, self.changes(self._tables.implementations, after_version))
        return (operation for operation, _ in groupby(each.operation for each in choices))

    def _replaces(self, choice: Ref[Stages]) -> bool:
        """The checkers that come with a new Contract replace none."""
        contract = self._tables.mechanisms.get(choice.name.partition("/")[0])
        return contract is None or contract.operation < choice.operation

    def _choice_for(self, problem: Ref[ProblemState]) -> Ref[Stages] | None:
        contract = contract_of(problem.value.revision.task)
        return self._choice(contract, problem.value.owner) if contract else None

    def _find_choice(self, contract: str, owner: str) -> Ref[Stages] | None:
        return self.then(self._tables.implementations, self.lookup.choice(contract, owner))

"""The store as it stood after one operation, which stays the same while others publish."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby, islice, takewhile
from typing import TypeVar

from ...cas.database import PAGE_ROWS
from ...cas.errors import TfpCasError, damaged
from ...cas.refs import Ref, Refs
from ..model.records import ProblemState
from ..state.implementations import ImplementationLookup, InForce, Stages, contract_of
from ..state.session import Session
from .moments import Moment, operation_at

T = TypeVar("T")


class Snapshot:
    def __init__(self, session: Session, at: Moment | None = None) -> None:
        """With no `at`, it is the store as it stands now."""
        self._tables, self._lookup = session.tables, ImplementationLookup(session)
        self.operation = session.store.operations.last_id() if at is None else operation_at(session, at)
        self._choice = cache(self._find_choice)

    def then(self, table: Refs[T], latest: Ref[T] | None) -> Ref[T] | None:
        """The version of a ref that was current then, if it existed."""
        if latest is None or latest.operation <= self.operation:
            return latest
        return next((each for each in table.history(latest) if each.operation <= self.operation), None)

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
        return filter(None, (self.then(table, ref) for ref in latest))

    def changes(
        self, table: Refs[T], after_version: int, where: Callable[[T], bool] = lambda _: True
    ) -> Iterator[Ref[T]]:
        """The refs that changed after that version, each at its last change, oldest first."""
        versions = takewhile(lambda ref: ref.operation <= self.operation, table.versions_after(after_version))
        while page := list(islice(versions, PAGE_ROWS)):
            latest = table.get_many({ref.name for ref in page})
            for ref in page:
                if ref.name not in latest:
                    raise damaged(f"The record of {table.kind} {ref.name}")
                then = self.then(table, latest[ref.name])
                if then and then.version == ref.version and where(latest[ref.name].value):
                    yield ref

    def checkers(self, problem: Ref[ProblemState]) -> InForce:
        choice = self._choice_for(problem)
        return self._lookup.of(problem, max(problem.version, choice.version if choice else 0))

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
        return self.then(self._tables.implementations, self._lookup.choice(contract, owner))

"""The Problems, Campaigns and checkers that one operation wrote, each beside what it replaced."""

from collections.abc import Iterator
from itertools import chain, takewhile
from typing import Generic, TypeVar

from msgspec import Struct

from ...cas.errors import damaged
from ...cas.operations import Operation
from ...cas.ref_versions import DELETED, Version
from ...cas.refs import Ref, Refs
from ..model.records import CampaignState, ProblemState
from ..state.access import Access
from ..state.implementations import Stages
from ..state.session import Session
from .moments import no_such_operation
from .snapshot import as_they_stood

T = TypeVar("T")


class Write(Struct, Generic[T], gc=False):
    """`before` is None if the operation created the record."""

    before: Ref[T] | None
    after: Ref[T]


class OperationWrites(Struct):
    operation: Operation
    problems: list[Write[ProblemState]]
    campaigns: list[Write[CampaignState]]
    checkers: list[Write[Stages]]

    @property
    def owners(self) -> set[str]:
        """The users whose work it changed."""
        owners = {each.after.value.owner for each in self.problems}
        owners.update(each.after.value.owner for each in self.campaigns)
        return owners.union(each.after.name.partition("/")[2] for each in self.checkers)


def find_operation(session: Session, number: int) -> OperationWrites:
    """One that changed work is seen by whoever may see that work when it is private, whoever ran the operation."""
    access, tables = Access(session), session.tables
    if not 1 <= number <= session.store.operations.last_id():
        raise no_such_operation(number)
    operation = session.store.operations.get(number)
    # An ingest may write one Problem twice in a batch, and only the last write counts.
    last = list({(each.kind, each.name): each for each in _versions(session, operation)}.values())
    found = OperationWrites(
        operation,
        _writes(tables.problems, last, number),
        _writes(tables.campaigns, last, number),
        _writes(tables.implementations, last, number),
    )
    owners = found.owners
    if not (all(map(access.caller.sees, owners)) if owners else access.sees_operation(operation)):
        raise no_such_operation(number)
    return found


def _versions(session: Session, operation: Operation) -> Iterator[Version]:
    later = chain.from_iterable(session.store.version_pages(operation.after_version))
    written = takewhile(lambda each: each.operation == operation.id or not each.is_sound, later)
    for number, version in enumerate(written, operation.after_version + 1):
        if version.version != number or not version.is_sound:
            raise damaged(f"Ref version {number}")
        yield version


def _writes(table: Refs[T], versions: list[Version], operation: int) -> list[Write[T]]:
    written = [
        Ref(each.name, each.version, each.operation, each.previous, table.decoder.decode(each.value))
        for each in versions
        # A pull removes what a clone may no longer hold.
        if each.kind == table.kind and each.value != DELETED
    ]
    return list(map(Write, as_they_stood(table, written, operation - 1), written))

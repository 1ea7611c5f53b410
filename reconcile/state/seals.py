"""Which bytes are under seal, and until when."""

from collections.abc import Iterable

from ...cas.errors import damaged
from ..model.clock import Clock
from ..model.records import Evaluation
from .session import Session


def unsealed_at(evaluation: Evaluation, clock: Clock) -> str | None:
    """None while it is sealed. Release by date is computed, never stored."""
    if evaluation.release_event:
        return evaluation.release_event.unsealed_at
    until = evaluation.policy.sealed_until
    return until if clock.has_really_passed(until) else None


def evaluations_of(session: Session, addresses: Iterable[str]) -> dict[str, Evaluation]:
    """The evaluation of each address that has ever been sealed."""
    tables = session.tables
    if tables.sealed.is_empty():
        return {}
    sealed = tables.sealed.get_many(addresses)
    ids = {ref.value for ref in sealed.values()}
    evaluations = tables.evaluations.get_many(ids)
    if lost := ids - evaluations.keys():
        raise damaged(f"The record of evaluation {min(lost)}")
    return {address: evaluations[ref.value].value for address, ref in sealed.items()}


def under_seal(session: Session, addresses: Iterable[str]) -> dict[str, Evaluation]:
    """Those of `addresses` that no report may quote and no package may make public."""
    clock = session.clock()
    return {
        address: each for address, each in evaluations_of(session, addresses).items() if not unsealed_at(each, clock)
    }

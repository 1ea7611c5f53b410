"""Which bytes are under seal, and until when."""

from collections.abc import Collection, Iterable

from ...cas.errors import damaged
from ..model.clock import Clock
from ..model.records import Evaluation, Revision
from ..model.sealed_sizes import SEALED_MIN_BYTES
from .session import Session


def unsealed_at(evaluation: Evaluation, clock: Clock) -> str | None:
    """When the evaluation was released, or None while it is sealed. Release by date is computed, never stored."""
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


def evaluation_of(session: Session, revision: Revision) -> Evaluation:
    """The evaluation of a revision that seals something."""
    if (evaluation := session.tables.evaluations.value(revision.evaluation_id or "")) is None:
        raise damaged(f"The record of evaluation {revision.evaluation_id}")
    return evaluation


def under_seal(session: Session, addresses: Iterable[str]) -> dict[str, Evaluation]:
    """Those of `addresses` that this user's reports may not quote, and this user's packages may not make public.

    Version 0.1.0 could seal a tiny file, such as an empty one or "D". Such a seal binds only its owner. Anyone else
    may have the same bytes by chance, and to treat their file differently would tell them what is sealed.
    """
    clock, known = session.clock(), evaluations_of(session, addresses)
    sealed = {address: each for address, each in known.items() if not unsealed_at(each, clock)}
    for address in _tiny(session, [address for address, each in sealed.items() if each.owner != session.user]):
        del sealed[address]
    return sealed


def _tiny(session: Session, addresses: Collection[str]) -> list[str]:
    if not addresses:
        return []
    objects = session.store.objects
    listed = [address for address, stored in objects.find(addresses).items() if stored.size < SEALED_MIN_BYTES]
    # The bytes are checked against their hash, so a damaged size cannot lift a seal.
    return [address for address, data in objects.read_small(listed).items() if len(data) < SEALED_MIN_BYTES]

"""Release a sealed dataset early, once its owner or an administrator has seen exactly what that covers."""

import msgspec
from msgspec.structs import replace

from ...cas.blob import address_of
from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ..model.records import Evaluation, ReleaseEvent
from ..model.reports import Report
from ..state.access import revisions_of
from ..state.caller import user_id
from ..state.lookup import find_revision
from ..state.seals import unsealed_at
from ..state.session import Session

_REASON_MAX_LENGTH = 4000


class UnsealReport(Report):
    """The scope of a release: these bytes, in every revision that shares the evaluation."""

    evaluation_id: str
    hashes: list[str]
    revisions: list[str]
    sealed_until: str
    scope_hash: str
    unsealed_at: str | None
    release_event: ReleaseEvent | None


def unseal(session: Session, name: str, confirm: str | None, reason: str | None) -> UnsealReport:
    if confirm is None and reason is None:
        with session.store.reading():
            return _scope(session, _find_evaluation(session, name))
    if confirm is None or not reason or reason.isspace() or len(reason) > _REASON_MAX_LENGTH:
        message = f"A release needs both the scope hash and a public reason of 1 to {_REASON_MAX_LENGTH:,} characters."
        raise TfpCasError("usage", message)
    with session.transaction("unseal") as operation:
        ref = _find_evaluation(session, name)
        report = _scope(session, ref)
        if confirm != report.scope_hash:
            message = f"That is not the hash of the scope as it now stands. Run `tfp-cas unseal {name}` and read it."
            raise TfpCasError("stale_server_state", message)
        if report.unsealed_at is None:
            event = ReleaseEvent(operation.at, user_id(session.user), reason)
            session.tables.evaluations.set(operation, ref.name, ref, replace(ref.value, release_event=event))
            operation.details.update(problem=name.partition("@")[0], evaluation_id=ref.name, reason=reason)
            report.unsealed_at, report.release_event = event.unsealed_at, event
    return report


def _find_evaluation(session: Session, name: str) -> Ref[Evaluation]:
    found, named = find_revision(session, name)
    if not session.caller().manages(found.ref.value.owner):
        raise TfpCasError("forbidden", f"Only its owner or an administrator may unseal {name}.")
    # A Problem that has moved on to unsealed data may still have an earlier revision under seal.
    for ref in [named] if "@" in name else revisions_of(session, named):
        if evaluation := session.tables.evaluations.get(ref.value.revision.evaluation_id or ""):
            return evaluation
    raise TfpCasError("not_found", f"{name} has no sealed reference inputs.")


def _scope(session: Session, ref: Ref[Evaluation]) -> UnsealReport:
    evaluation = ref.value
    tagged = session.tables.problems.tagged(ref.name.removeprefix("sev_"))
    revisions = sorted(
        f"{each.name}@{each.value.revision.number}" for each in tagged if each.value.revision.evaluation_id == ref.name
    )
    return UnsealReport(
        evaluation_id=ref.name,
        hashes=evaluation.hashes,
        revisions=revisions,
        sealed_until=evaluation.policy.sealed_until,
        scope_hash=address_of(msgspec.json.encode([ref.name, evaluation.hashes, revisions])),
        unsealed_at=unsealed_at(evaluation, session.clock()),
        release_event=evaluation.release_event,
    )

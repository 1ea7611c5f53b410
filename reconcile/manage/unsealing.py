"""Release a sealed dataset early, once its owner or an administrator has seen exactly what that covers."""

from datetime import datetime

import msgspec
from msgspec.structs import replace

from ...cas.blob import address_of
from ...cas.errors import TfpCasError, damaged
from ...cas.refs import Ref, Swap
from ..model.clock import parse_time
from ..model.reasons import checked_reason
from ..model.records import Evaluation, ReleaseEvent
from ..model.reports import Report
from ..state.access import revisions_of
from ..state.caller import user_id
from ..state.lookup import find_campaign, find_revision
from ..state.seals import unsealed_at
from ..state.session import Session


class UnsealReport(Report):
    """The scope of a release: these bytes, in every revision that shares one of the evaluations.

    With several evaluations, `evaluation_id` is null, and the dates and the release are those of the last to open.
    """

    evaluation_id: str | None
    evaluation_ids: list[str]
    hashes: list[str]
    revisions: list[str]
    sealed_until: str
    scope_hash: str
    unsealed_at: str | None
    release_event: ReleaseEvent | None


def unseal(session: Session, name: str, confirm: str | None, reason: str | None, *, campaign: bool) -> UnsealReport:
    def evaluations() -> list[Ref[Evaluation]]:
        return _of_campaign(session, name) if campaign else [_find_evaluation(session, name)]

    if confirm is None and reason is None:
        with session.store.reading():
            return _scope(session, evaluations())
    if confirm is None:
        raise TfpCasError("usage", "A release needs the scope hash. Run it with no --reason to read the scope first.")
    reason = checked_reason(reason, "A release, which is public,")
    with session.transaction("unseal") as operation:
        refs, clock = evaluations(), session.clock()
        report = _scope(session, refs)
        if confirm != report.scope_hash:
            command = f"tfp-cas unseal {'--campaign ' * campaign}{name}"
            message = f"That is not the hash of the scope as it now stands. Run `{command}` and read it."
            raise TfpCasError("stale_server_state", message)
        if sealed := [ref for ref in refs if not unsealed_at(ref.value, clock)]:
            event = ReleaseEvent(operation.at, user_id(session.user), reason)
            swaps = [Swap(ref.name, ref, replace(ref.value, release_event=event)) for ref in sealed]
            session.tables.evaluations.swap(operation, swaps)
            if campaign:
                operation.details.update(campaign=name, evaluations=len(sealed), reason=reason)
            else:
                operation.details.update(problem=name.partition("@")[0], evaluation_id=refs[0].name, reason=reason)
            report.unsealed_at, report.release_event = event.unsealed_at, event
    return report


def _of_campaign(session: Session, slug: str) -> list[Ref[Evaluation]]:
    if not session.caller().manages(find_campaign(session, slug).value.owner):
        raise TfpCasError("forbidden", f"Only its owner or an administrator may unseal {slug}.")
    revisions = (ref for latest in session.tables.problems.scan(scope=slug) for ref in revisions_of(session, latest))
    names = sorted({name for ref in revisions if (name := ref.value.revision.evaluation_id)})
    if not names:
        raise TfpCasError("not_found", f"No Problem of {slug} has sealed reference inputs.")
    found = session.tables.evaluations.get_many(names)
    if lost := set(names) - found.keys():
        raise damaged(f"The record of evaluation {min(lost)}")
    return [found[name] for name in names]


def _find_evaluation(session: Session, name: str) -> Ref[Evaluation]:
    found, named = find_revision(session, name)
    if not session.caller().manages(found.ref.value.owner):
        raise TfpCasError("forbidden", f"Only its owner or an administrator may unseal {name}.")
    # A Problem that has moved on to unsealed data may still have an earlier revision under seal.
    for ref in [named] if "@" in name else revisions_of(session, named):
        if evaluation := session.tables.evaluations.get(ref.value.revision.evaluation_id or ""):
            return evaluation
    raise TfpCasError("not_found", f"{name} has no sealed reference inputs.")


def _scope(session: Session, refs: list[Ref[Evaluation]]) -> UnsealReport:
    names, clock = [ref.name for ref in refs], session.clock()
    hashes = sorted(address for ref in refs for address in ref.value.hashes)
    revisions = sorted(
        f"{each.name}@{each.value.revision.number}"
        for name in names
        for each in session.tables.problems.tagged(name.removeprefix("sev_"))
        if each.value.revision.evaluation_id == name
    )

    def opening(evaluation: Evaluation) -> tuple[bool, datetime]:
        opened = unsealed_at(evaluation, clock)
        return opened is None, parse_time(opened or evaluation.policy.sealed_until)

    last = max((ref.value for ref in refs), key=opening)
    return UnsealReport(
        evaluation_id=names[0] if len(names) == 1 else None,
        evaluation_ids=names,
        hashes=hashes,
        revisions=revisions,
        sealed_until=last.policy.sealed_until,
        scope_hash=address_of(msgspec.json.encode([*names, hashes, revisions])),
        unsealed_at=unsealed_at(last, clock),
        release_event=last.release_event,
    )

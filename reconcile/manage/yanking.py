"""`yank`: stop a Skill, protocol, Contract or Implementation from being used anew, or allow it again."""

from ...cas.errors import TfpCasError, usage_error
from ..model.findings import quoted
from ..model.proposal_records import Yank
from ..model.reasons import checked_reason
from ..model.records import MechanismKind
from ..model.reports import Report
from ..state.session import Session


class YankReport(Report):
    """`yank` is null once the mechanism may be used again."""

    id: str
    kind: MechanismKind
    yank: Yank | None
    changed: bool


def yank(session: Session, mechanism_id: str, reason: str | None, *, undo: bool) -> YankReport:
    if undo and reason is not None:
        raise usage_error("Give --reason to yank, or --undo to take a yank back, but not both.")
    reason = None if undo else checked_reason(reason, "A yank")
    with session.transaction("yank") as operation:
        tables, caller = session.tables, session.caller()
        alias = tables.aliases.value(mechanism_id)
        name = (alias and alias.target) or mechanism_id
        if (mechanism := tables.mechanisms.value(name)) is None:
            cure = "`tfp-cas show SLUG` gives the ids that a Problem uses."
            raise TfpCasError("not_found", f"The store has no mechanism {quoted(mechanism_id)}. {cure}")
        if not caller.manages(mechanism.created_by):
            message = (
                f"Only {mechanism.created_by}, who published {name}, or an administrator may yank it or undo that."
            )
            raise TfpCasError("forbidden", message)
        ref = tables.yanks.get(name)
        # Otherwise a publisher could lift an administrator's yank, or make it their own and then lift it.
        if ref and not caller.manages(ref.value.user):
            raise TfpCasError("forbidden", f"{ref.value.user} yanked {name}, so only an administrator may change that.")
        before = after = ref.value if ref else None
        if reason is None and ref:
            tables.yanks.delete(operation, ref)
            after = None
        elif reason is not None and not (before and before.reason == reason):
            tables.yanks.set(operation, name, ref, after := Yank(operation.user, operation.at, reason))
        operation.details.update(mechanism_id=name, reason=reason, undo=undo)
    return YankReport(name, mechanism.kind, after, after != before)

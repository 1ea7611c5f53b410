"""Accept, decline or withdraw a proposal, and show what accepting it would change."""

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ..decide.diff_id import require_plan
from ..decide.preparation import Prepared, prepare
from ..explain.diffing import ExplainedComparison, refused
from ..explain.narrowing import View
from ..explain.report import DiffReport
from ..model.proposal_records import Proposal, ProposalStatus
from ..model.reasons import checked_reason
from ..package.file_tree import refusal
from ..publish.drafting import checked_package, require_expected_state
from ..publish.publication import publish
from ..state.session import Session
from .files import tree_of_proposal
from .judging import compare, for_proposer, own_checker, refusal_of, without_campaign
from .records import close_proposal, shown
from .reports import ProposalReport
from .standing import as_decider, as_owner, find_proposal, may_decide
from .target import is_stale

_WHY_NOT_PENDING: dict[ProposalStatus, str] = {
    "incomplete": "Finish its files, and propose them again.",
    "prepared": "It is already its proposer's private work.",
    "accepted": "Its revision is published for good. To change the Problem again, make a new proposal.",
    "superseded": "Its proposer has made a newer one, which `tfp-cas proposals` lists.",
}


def diff_proposal(session: Session, proposal_id: str, view: View) -> DiffReport:
    ref = find_proposal(session, proposal_id)
    _require_pending(ref)
    proposal, decides = ref.value, may_decide(session.caller(), ref.value)
    if decides:
        acting = as_decider(session, proposal)
    else:
        acting = as_owner(session, proposal.owner or "", may_use_custom_image=proposal.may_use_custom_image)
    prepared = prepare(acting, tree_of_proposal(session, proposal))
    if prepared.errors:
        return refused(prepared)
    # One reading, so that work which has just become private is never compared.
    with session.store.reading():
        _require_fresh(session, ref)
        return explained_proposal(session, acting, prepared, view, publishes=decides)


def explained_proposal(
    session: Session, acting: Session, prepared: Prepared, view: View, *, publishes: bool
) -> DiffReport:
    """Unless it is the caller who `publishes` it, the diff has no id and tells nothing of the owner's other work."""
    package = without_campaign(session, prepared.package)
    explained = ExplainedComparison(acting, Prepared(package, prepared.conformance), view, own_checker(package))
    report = explained.report(shown_if_new=package.problems[0].slug)
    report.shards = None
    if report.reconciliation and not (publishes and report.ok):
        seen = for_proposer(explained.comparison.reconciliation)
        # A filter may have hidden the Problem's entry.
        report.reconciliation = seen if report.reconciliation.problems else replace(seen, problems=[])
        report.diff_id = None
        if error := refusal_of(seen):
            report = DiffReport(report.errors, report.notes, report.plan_hash, reconciliation=seen)
            report.fail(error)
    return report


def accept(session: Session, proposal_id: str, expect: str | None) -> ProposalReport:
    ref = _find_to_decide(session, proposal_id)
    if ref.value.status == "accepted":
        return ProposalReport(shown(session, ref.name, ref.value))
    _require_pending(ref)
    package = checked_package(as_decider(session, ref.value), tree_of_proposal(session, ref.value), None)
    with session.transaction("accept") as operation:
        # Another process may have decided it while this one compiled.
        ref = _find_to_decide(session, proposal_id)
        if ref.value.status == "accepted":
            return ProposalReport(shown(session, ref.name, ref.value))
        _require_pending(ref)
        _require_fresh(session, ref)
        comparison = compare(as_decider(session, ref.value), package)
        if expect is not None:
            require_plan(expect, comparison.package.plan_hash)
        require_expected_state(comparison, operation, expect)
        if comparison.errors:
            raise refusal(comparison.errors)
        if error := refusal_of(for_proposer(comparison.reconciliation)):
            raise error
        operation.details["proposed_by"] = ref.value.proposer
        number = publish(comparison, operation).problems[0].revision_number
        accepted = close_proposal(session, operation, ref, "accepted", revision_number=number)
    return ProposalReport(shown(session, ref.name, accepted), [], comparison.notes, comparison.reconciliation)


def decline(session: Session, proposal_id: str, reason: str) -> ProposalReport:
    checked_reason(reason, "Declining a proposal")
    with session.transaction("decline") as operation:
        ref = _find_to_decide(session, proposal_id)
        proposal = ref.value
        if proposal.status != "declined":
            _require_pending(ref)
            proposal = close_proposal(session, operation, ref, "declined", reason=reason)
    return ProposalReport(shown(session, ref.name, proposal))


def withdraw_proposal(session: Session, proposal_id: str) -> ProposalReport:
    with session.transaction("withdraw_proposal") as operation:
        ref = find_proposal(session, proposal_id)
        proposal = ref.value
        if proposal.proposer != session.user:
            raise TfpCasError("forbidden", f"Only {proposal.proposer} may withdraw it. You can decline it.")
        if proposal.status not in ("incomplete", "withdrawn"):
            _require_pending(ref)
        if proposal.status != "withdrawn":
            proposal = close_proposal(session, operation, ref, "withdrawn")
    return ProposalReport(shown(session, ref.name, proposal))


def _find_to_decide(session: Session, proposal_id: str) -> Ref[Proposal]:
    ref = find_proposal(session, proposal_id)
    if not may_decide(session.caller(), ref.value):
        message = "Only an administrator, or the Problem's owner with the trusted ability, may decide a proposal."
        raise TfpCasError("forbidden", f"{message} This one is {ref.value.status}.")
    return ref


def _require_pending(ref: Ref[Proposal]) -> None:
    if (status := ref.value.status) != "pending":
        why = _WHY_NOT_PENDING.get(status, "That is final, but the same files can be proposed again.")
        raise TfpCasError("conflict", f"{ref.name} is {status}, and not pending. {why}")


def _require_fresh(session: Session, ref: Ref[Proposal]) -> None:
    if is_stale(session, ref.value):
        message = (
            f"{ref.value.slug} has changed since this proposal was made, and accepting it could undo that change. "
            f"{ref.value.proposer} can bring the files up to date, and propose them again."
        )
        raise TfpCasError("stale_server_state", message)

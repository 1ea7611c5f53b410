"""`propose`: keep a Problem as incomplete, publish it as the proposer's private work, or put it up for a decision."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ...cas.refs import Ref
from ...cas.trees import tree_of
from ..decide.comparison import Comparison
from ..decide.decision import conflict
from ..decide.diff_id import require_plan
from ..model.canonical import derived_id
from ..model.findings import Finding
from ..model.proposal_records import Proposal
from ..model.task import decode_task
from ..package.file_tree import FileTree, Source, refusal
from ..publish.drafting import require_expected_state
from ..publish.publication import publish
from ..publish.saved_files import load_record, save_record, saved_tree
from ..publish.upload_records import find_upload
from ..state.quotas import RECORD_BYTES, drop_charge, require_room
from ..state.session import Session
from .candidate import Candidate, read_candidate
from .files import size_of, tree_of_proposal
from .judging import campaign_named, compare, for_proposer, refusal_of, refuse
from .records import close_proposal, shown, write_proposal
from .reports import ProposalReport
from .standing import as_owner, find_proposal
from .target import Target, find_target

_UNCHANGED = conflict(
    "it is the same as the published Problem, so there is nothing to decide",
    "Edit the files, and propose them again.",
    code="proposal_unchanged",
)


class KeptErrors(Struct):
    """`are_final` if they were found in the files alone, perhaps with a Campaign's other Problems beside them."""

    errors: list[Finding]
    are_final: bool


def propose(
    session: Session, source: Source | FileTree, select: Sequence[str] | None, *, prepare: bool = True
) -> ProposalReport:
    """Without `prepare`, even a valid Problem is only kept, as incomplete."""
    candidate = read_candidate(session, source, [select] if isinstance(select, str) else select)
    # A large file is on the disk before its transaction commits, so refuse it before it is written.
    replaced = sum(session.tables.charges.value(f"{session.user}/{each}") or 0 for each in _saved(session, candidate))
    require_room(session, size_of(candidate.files) - replaced)
    with session.transaction("propose", creating=True) as operation:
        return _record(session, operation, candidate, prepare)


def propose_upload(session: Session, upload_id: str, select: Sequence[str] | None, *, prepare: bool) -> ProposalReport:
    tree = saved_tree(session.store.objects, find_upload(session, upload_id).value)
    return propose(session, tree, select, prepare=prepare)


def prepare_proposal(session: Session, proposal_id: str, expect: str | None) -> ProposalReport:
    """Go on with a proposal that was kept as incomplete. Any other is reported as it is."""
    ref = find_proposal(session, proposal_id)
    report = ProposalReport(shown(session, ref.name, ref.value))
    if ref.value.status != "incomplete":
        return report
    if ref.value.errors and (kept := load_record(session.store.objects, ref.value.errors, KeptErrors)).are_final:
        report.errors = kept.errors
        report.fail(refusal(kept.errors))
        return report
    candidate = read_candidate(session, tree_of_proposal(session, ref.value), None)
    with session.transaction("propose") as operation:
        if find_proposal(session, proposal_id).version != ref.version:
            raise TfpCasError("stale_server_state", "The proposal changed while it was being read. Try again.")
        return _record(session, operation, candidate, True, expect)


def _record(
    session: Session, operation: Operation, candidate: Candidate, prepare: bool, expect: str | None = None
) -> ProposalReport:
    package, errors, comparison, reconciliation = candidate.package, candidate.errors, None, None
    proposal = Proposal(session.user, "incomplete", operation.at, candidate.slug)
    proposal.may_use_custom_image = "custom_verifier" in session.caller().abilities
    if not errors:
        target, comparison = _judge(session, candidate, proposal)
        errors, proposal.title = comparison.errors, package.problems[0].title
        reconciliation = None if errors else for_proposer(comparison.reconciliation)
        if prepare and not errors:
            proposal.status = "pending" if target.is_shared else "prepared"
            if expect is not None:
                _require_previewed(comparison, operation, expect, is_pending=target.is_shared)
        if proposal.status == "pending":
            proposal.owner, proposal.campaign, proposal.base = target.owner, campaign_named(package), target.digest
    size = RECORD_BYTES + size_of(candidate.files)
    if comparison and proposal.status == "prepared":
        # The publication is charged for these files, so their saved copy must not count as well.
        for each in _saved(session, candidate):
            drop_charge(session, operation, session.user, each)
        proposal.revision_number = publish(comparison, operation).problems[0].revision_number
    else:
        objects, tree = session.store.objects, tree_of(candidate.files)
        objects.put([*candidate.files.values(), tree], package.tree.open)
        proposal.tree = tree.address
        proposal.errors = save_record(objects, KeptErrors(errors, bool(candidate.errors))) if errors else None
    name, proposal = _save(session, operation, proposal, size if proposal.tree else 0)
    notes = comparison.notes if comparison else package.notes
    report = ProposalReport(shown(session, name, proposal), errors, notes, reconciliation)
    report.fail(refusal(errors) if errors else None)
    return report


def _require_previewed(comparison: Comparison, operation: Operation, expect: str, *, is_pending: bool) -> None:
    if is_pending != (expect == "pending"):
        now = "wait for a decision" if is_pending else "be published at once"
        raise TfpCasError("stale_server_state", f"Unlike in its preview, the proposal would now {now}. Read it again.")
    if not is_pending:
        require_plan(expect, comparison.package.plan_hash)
        require_expected_state(comparison, operation, expect)


def _saved(session: Session, candidate: Candidate) -> list[str]:
    """The id of the caller's incomplete proposal that this one would update, if there is one."""
    own = session.tables.proposals.scan(scope=session.user) if candidate.slug and session.has_store else ()
    return [ref.name for ref in own if (ref.value.slug, ref.value.status) == (candidate.slug, "incomplete")]


def _judge(session: Session, candidate: Candidate, proposal: Proposal) -> tuple[Target, Comparison]:
    """Raises for all that no later change to the store could mend, and for any conflict."""
    problem = candidate.package.problems[0]
    target = find_target(session, problem.slug, campaign_named(candidate.package))
    refuse(problem.slug, target.conflict())
    # Before the comparison, which would tell how these files overlap other users' sealed ones.
    if decode_task(problem.task).sealing:
        message = "A proposal cannot seal files. Remove sealing, or ask for the author ability and use `tfp-cas draft`."
        raise refusal([Finding(problem.file, "/sealing", "rule_violation", message)])
    acting = as_owner(session, target.owner, may_use_custom_image=proposal.may_use_custom_image)
    comparison = compare(acting, candidate.package)
    if not comparison.errors:
        if error := refusal_of(for_proposer(comparison.reconciliation)):
            raise error
        if target.is_shared and not comparison.reconciliation.has_changes:
            refuse(problem.slug, _UNCHANGED)
    return target, comparison


def _save(session: Session, operation: Operation, proposal: Proposal, size: int) -> tuple[str, Proposal]:
    """Update the user's unfinished proposal for this slug, or else make a new one.

    A pending one is never updated, since someone may have read it and be about to accept it.
    """
    own = list(session.tables.proposals.scan(scope=session.user))
    # With no slug to go by, only the same files are the same idea.
    same = [
        ref for ref in own if ref.value.slug == proposal.slug and (proposal.slug or ref.value.tree == proposal.tree)
    ]
    pending = next((ref for ref in same if ref.value.status == "pending"), None)
    unfinished = next((ref for ref in same if ref.value.status in ("incomplete", "prepared")), None)
    if pending and _is_repeat(pending, proposal):
        if unfinished and unfinished.value.tree == proposal.tree:
            close_proposal(session, operation, unfinished, "superseded")
        return pending.name, pending.value
    if pending and proposal.status != "incomplete":
        close_proposal(session, operation, pending, "superseded")
    if unfinished and _is_repeat(unfinished, proposal):
        proposal = unfinished.value
    name = unfinished.name if unfinished else derived_id("prp", f"{session.user} {len(own)}")
    write_proposal(session, operation, name, unfinished, proposal, size)
    return name, proposal


def _is_repeat(earlier: Ref[Proposal], proposal: Proposal) -> bool:
    return replace(proposal, created_at=earlier.value.created_at) == earlier.value

"""Write a proposal's record, and show it."""

from msgspec.structs import replace

from ...cas.operations import Operation
from ...cas.refs import Ref, Swap
from ..model.proposal_records import Proposal, ProposalStatus
from ..state.quotas import add_charge, drop_charge
from ..state.session import Session
from .files import entries_of
from .reports import ShownProposal
from .standing import may_decide
from .target import is_stale


def write_proposal(
    session: Session, operation: Operation, name: str, ref: Ref[Proposal] | None, proposal: Proposal, size: int = 0
) -> None:
    """`size` is the bytes of the files that it keeps, which count against its proposer's quota."""
    earlier = ref.value if ref else None
    if earlier is None or earlier.tree != proposal.tree:
        # The files of a proposal that was published are in use, and so do not wait for gc.
        is_published = proposal.status in ("prepared", "accepted")
        unused = sum(each.size_bytes for each in entries_of(session, earlier)) if earlier and not is_published else 0
        drop_charge(session, operation, proposal.proposer, name, unused)
        add_charge(session, operation, name, size)
    if earlier != proposal:
        session.tables.proposals.swap(operation, [Swap(name, ref, proposal, proposal.proposer)])
    operation.details["proposal_id"] = name


def close_proposal(
    session: Session,
    operation: Operation,
    ref: Ref[Proposal],
    status: ProposalStatus,
    *,
    reason: str | None = None,
    revision_number: int | None = None,
) -> Proposal:
    """Give it its last status, and let go of its files."""
    closed = replace(ref.value, status=status, tree=None, errors=None, reason=reason, revision_number=revision_number)
    closed.decided_by, closed.decided_at = operation.user, operation.at
    write_proposal(session, operation, ref.name, ref, closed)
    return closed


def shown(session: Session, name: str, proposal: Proposal) -> ShownProposal:
    return ShownProposal(
        id=name,
        slug=proposal.slug,
        status=proposal.status,
        title=proposal.title,
        proposer=proposal.proposer,
        created_at=proposal.created_at,
        owner=proposal.owner,
        stale=is_stale(session, proposal),
        may_decide=proposal.status == "pending" and may_decide(session.caller(), proposal),
        decided_by=proposal.decided_by,
        decided_at=proposal.decided_at,
        reason=proposal.reason,
        revision_number=proposal.revision_number,
    )

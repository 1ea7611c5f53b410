"""Who may see and decide a proposal, and with which abilities its package is judged."""

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ..model.findings import quoted
from ..model.proposal_records import Proposal
from ..model.records import Ability
from ..state.caller import Caller
from ..state.session import Session


def may_decide(caller: Caller, proposal: Proposal) -> bool:
    """Only a proposal that has been put forward has an owner. The others are their proposer's alone."""
    if proposal.owner is None:
        return False
    return caller.is_admin or (caller.name == proposal.owner and "trusted" in caller.abilities)


def sees_proposal(caller: Caller, proposal: Proposal) -> bool:
    return caller.name == proposal.proposer or may_decide(caller, proposal)


def find_proposal(session: Session, proposal_id: str) -> Ref[Proposal]:
    ref = session.tables.proposals.get(proposal_id) if proposal_id.isascii() and proposal_id.isprintable() else None
    if ref is None or not sees_proposal(session.caller(), ref.value):
        message = f"{session.user} has no proposal {quoted(proposal_id)} to see. `tfp-cas proposals` lists them."
        raise TfpCasError("not_found", message)
    return ref


def as_owner(session: Session, owner: str, *, may_use_custom_image: bool) -> Session:
    """Judge a package as if the trusted `owner` of the work had sent it."""
    return _acting(session, Caller(owner, frozenset(("author", "trusted"))), may_use_custom_image)


def as_decider(session: Session, proposal: Proposal) -> Session:
    """Judge it with the caller's right to publish, but with the proposer's right to name a custom image."""
    still_may = "custom_verifier" in session.abilities_of(proposal.proposer)
    return _acting(session, session.caller(), proposal.may_use_custom_image and still_may)


def _acting(session: Session, caller: Caller, may_use_custom_image: bool) -> Session:
    custom: frozenset[Ability] = frozenset(["custom_verifier"])
    abilities = caller.abilities | custom if may_use_custom_image else caller.abilities - custom
    return session.acting_as(replace(caller, abilities=abilities))

"""Show a proposer what their incomplete proposal would change, before it is published or put up for a decision."""

from ...cas.errors import TfpCasError
from ..decide.preparation import prepare
from ..explain.diffing import refused
from ..explain.narrowing import View
from ..explain.report import DiffReport
from ..state.session import Session
from .deciding import explained_proposal
from .files import tree_of_proposal
from .judging import campaign_named, refuse
from .standing import as_owner, find_proposal
from .target import find_target


def preview_proposal(session: Session, proposal_id: str) -> DiffReport:
    proposal = find_proposal(session, proposal_id).value
    if proposal.status != "incomplete" or proposal.proposer != session.user:
        raise TfpCasError("conflict", f"{proposal_id} is not an incomplete proposal of yours, so it has no preview.")
    if proposal.errors:
        # Among them may be a seal, and a comparison would tell how its files overlap other users' sealed ones.
        raise TfpCasError("invalid_package", f"{proposal_id} has errors. Correct them, and propose it again.")
    custom = proposal.may_use_custom_image
    prepared = prepare(
        as_owner(session, session.user, may_use_custom_image=custom), tree_of_proposal(session, proposal)
    )
    if prepared.errors:
        return refused(prepared)
    slug = prepared.package.problems[0].slug
    # One reading, so that work which has just become private is never compared.
    with session.store.reading():
        target = find_target(session, slug, campaign_named(prepared.package))
        refuse(slug, target.conflict())
        acting = as_owner(session, target.owner, may_use_custom_image=custom)
        return explained_proposal(session, acting, prepared, View(), publishes=not target.is_shared)

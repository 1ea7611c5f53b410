"""The stored work that a proposal would change."""

from msgspec import Struct

from ...cas.refs import Ref
from ..decide.decision import FOREIGN, Decision, conflict
from ..decide.observation import digest_of
from ..model.proposal_records import Proposal
from ..model.records import CampaignState, ProblemState
from ..state.access import revisions_of
from ..state.implementations import implementations_of
from ..state.session import Session

_SEALED = conflict(
    "it has a sealed revision, and no proposal may replace a sealed Problem",
    "Ask its owner to make the change, or propose it under a new slug.",
    code="proposal_sealed",
)


class Target(Struct):
    """The Problem with the proposed slug and the Campaign that it is or would be in, where the store has them."""

    session: Session
    problem: Ref[ProblemState] | None
    campaign: CampaignState | None
    # The Campaign that the package names.
    named_campaign: CampaignState | None

    @property
    def owner(self) -> str:
        existing = self.problem.value if self.problem else self.campaign
        return existing.owner if existing else self.session.user

    @property
    def is_shared(self) -> bool:
        """Whether anyone but its owner would see the proposed Problem once it was published."""
        if self.problem:
            return self.problem.value.effective_visibility(self.campaign) != "private"
        return self.campaign is not None and self.campaign.visibility != "private"

    @property
    def digest(self) -> str:
        """It changes when the Problem's content, checker or status does, or when it stops being shared."""
        if self.problem is None:
            return digest_of(self.is_shared)
        state, checkers = self.problem.value, implementations_of(self.session, self.problem).stages
        metadata = state.title, state.summary, state.priority_weight
        return digest_of((self.is_shared, state.revision.id, metadata, state.status, sorted(checkers.items())))

    def conflict(self) -> Decision | None:
        """Why the caller may propose nothing here, whatever their files hold."""
        user, named = self.session.user, self.named_campaign
        if self.owner != user and not self.is_shared:
            return FOREIGN
        if named and named.owner != user and named.visibility == "private":
            return FOREIGN
        revisions = revisions_of(self.session, self.problem) if self.problem else ()
        return _SEALED if any(each.value.revision.sealed_keys for each in revisions) else None


def find_target(session: Session, slug: str, campaign_slug: str | None) -> Target:
    campaigns, problem = session.tables.campaigns, session.tables.problems.get(slug)
    named = campaigns.value(campaign_slug) if campaign_slug else None
    if problem is None:
        return Target(session, None, named, named)
    return Target(session, problem, campaigns.value(problem.value.campaign) if problem.value.campaign else None, named)


def is_stale(session: Session, proposal: Proposal) -> bool:
    """Whether it is pending, and the work has moved on since it was made."""
    if proposal.status != "pending":
        return False
    return find_target(session, proposal.slug or "", proposal.campaign).digest != proposal.base

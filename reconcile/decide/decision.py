"""The decision table. It is pure: the same package and state always give the same action."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ..model.records import CampaignState, ProblemState
from ..package.compiled import CompiledProblem
from ..package.plan import PlannedCampaign
from ..state.caller import Caller

Action = Literal["create", "noop", "update", "revise", "conflict"]
CampaignAction = Literal["create", "reuse", "update", "conflict"]
Authority = Literal["trusted", "admin"]

ACTIONS: tuple[Action, ...] = ("create", "revise", "update", "noop", "conflict")


class Decision(Struct, frozen=True):
    action: Action
    reason: str | None = None
    resolution: str | None = None
    # The standing without which this would be a conflict.
    rests_on: Authority | None = None
    # Which kind of conflict it is. Unlike `reason`, it is stable.
    code: str | None = None


def count_actions(actions: Iterable[Action]) -> dict[Action, int]:
    """Always has all five."""
    found = Counter(actions)
    return {action: found[action] for action in ACTIONS}


def conflict(reason: str, resolution: str | None, *, code: str) -> Decision:
    return Decision("conflict", reason, resolution, code=code)


CREATE, NOOP, UPDATE, REVISE = Decision("create"), Decision("noop"), Decision("update"), Decision("revise")
# Says nothing more, since the other user's work may be private.
FOREIGN = conflict("owned by another User", None, code="foreign_owner")
_REVIEW_REQUIRED = conflict(
    "revision_review_required",
    "It is listed, so only a trusted owner or an administrator may revise it. "
    "Send them the change with `tfp-cas propose`, or make it unlisted first.",
    code="revision_review_required",
)


def decide(
    problem: CompiledProblem, current: ProblemState | None, campaign: CampaignState | None, caller: Caller
) -> Decision:
    """`campaign` is the one that the package names or, if it names none, the one that the Problem is in."""
    foreign = (campaign is not None and campaign.owner != caller.name) or (
        current is not None and current.owner != caller.name
    )
    if not foreign:
        return _decide_own(problem, current, campaign, caller)
    if not caller.is_admin:
        return FOREIGN
    return _as_administrator(_decide_own(problem, current, campaign, caller))


def decide_campaign(planned: PlannedCampaign | None, current: CampaignState | None, caller: Caller) -> Decision:
    """A noop is what the spec calls `reuse`. With no `planned`, a lone Problem merely names the Campaign."""
    if current is None:
        return CREATE
    if not caller.manages(current.owner):
        return FOREIGN
    if not planned or not changed_campaign_fields(planned, current):
        decision = NOOP
    elif current.status == "archived":
        cure = f"Run `tfp-cas restore --campaign {planned.slug}` first."
        decision = conflict("the Campaign is archived", cure, code="campaign_archived")
    else:
        decision = UPDATE
    return decision if current.owner == caller.name else _as_administrator(decision)


def changed_campaign_fields(planned: PlannedCampaign, current: CampaignState) -> list[str]:
    return [name for name in planned.explicit_fields if getattr(planned, name) != getattr(current, name)]


def _decide_own(
    problem: CompiledProblem, current: ProblemState | None, campaign: CampaignState | None, caller: Caller
) -> Decision:
    if current is None:
        if campaign and campaign.status == "archived":
            cure = f"Run `tfp-cas restore --campaign {problem.campaign}` first."
            return conflict("its Campaign is archived", cure, code="campaign_archived")
        return CREATE
    if problem.structure != current.structure:
        reason = f"its structure is {current.structure}, and cannot become {problem.structure}"
        return conflict(
            reason, f"Set structure back to {current.structure}, or use a new slug.", code="structure_fixed"
        )
    if problem.campaign not in (None, current.campaign):
        home = f"the Campaign {current.campaign}" if current.campaign else "no Campaign"
        cure = "Publish it where it belongs, or use a new slug."
        return conflict(f"it belongs to {home}, and cannot move", cure, code="campaign_fixed")
    same_task = problem.fingerprint == current.revision.fingerprint
    if (
        same_task
        and problem.title == current.title
        and problem.summary == current.summary
        and problem.priority_weight == current.priority_weight
    ):
        return NOOP
    if current.status == "archived":
        cure = f"Run `tfp-cas restore {problem.slug}` first, or use a new slug."
        return conflict("it is archived", cure, code="archived")
    if same_task:
        return UPDATE
    if current.effective_visibility(campaign) != "listed":
        return REVISE
    if "trusted" in caller.abilities:
        return replace(REVISE, rests_on="trusted")
    return _as_administrator(REVISE) if caller.is_admin else _REVIEW_REQUIRED


def _as_administrator(decision: Decision) -> Decision:
    return decision if decision.action == "conflict" else replace(decision, rests_on="admin")

"""Sum up a publication: for the store's totals, and for its author."""

from collections.abc import Sequence

from ...cas.operations import Operation
from ..review.review import Review
from ..review.step import Step
from ..state.records import CampaignState, ProblemState, is_in_explore
from ..task import decode_task
from .mechanisms import size_of
from .receipt import PublishedCampaign, PublishedProblem, Receipt


def published_bytes(review: Review, revising: Sequence[Step]) -> int:
    """What these revisions would take if each kept its own copy of its files, its Skills and its Contract."""
    sizes = {name: size_of(each) for name, each in review.package.mechanisms.items()}
    root = review.package.root.mechanisms
    inherited = sum(sizes.get(name or "", 0) for name in (*root.skill_ids, root.contract_id))
    total = 0
    for step in revising:
        problem = step.problem
        total += problem.statement.size
        for blob in (*problem.references, *problem.sealed.values()):
            total += blob.size
        if problem.mechanisms or problem.pins:
            task = decode_task(problem.task)
            total += sum(sizes.get(name or "", 0) for name in (*task.skills, task.verifier_contract))
        else:
            total += inherited
    return total


def receipt_of(
    review: Review, operation: Operation, campaign: CampaignState | None, states: list[ProblemState]
) -> Receipt:
    reconciliation, published_campaign, problems = review.reconciliation, None, []
    if campaign and (entry := reconciliation.campaign):
        listed = is_in_explore(campaign.visibility, campaign.status)
        published_campaign = PublishedCampaign(entry.slug, entry.action, campaign.id, campaign.visibility, listed)
    for step, state in zip(review.steps, states, strict=True):
        revision, visibility = state.revision, state.effective_visibility(campaign)
        listed = is_in_explore(visibility, state.status)
        problems.append(
            PublishedProblem(
                step.problem.slug, step.decision.action, state.id, revision.id, revision.number, visibility, listed
            )
        )

    def ids_of(kind: str) -> list[str]:
        return sorted(name for name, each in review.package.mechanisms.items() if each.kind == kind)

    return Receipt(
        campaign_id=published_campaign.campaign_id if published_campaign else None,
        campaign=published_campaign,
        problems=problems,
        counts=reconciliation.counts,
        skill_version_ids=ids_of("skill"),
        review_protocol_ids=ids_of("review_protocol"),
        verifier_contract_ids=ids_of("verifier_contract"),
        verifier_implementation_ids=ids_of("verifier_implementation"),
        warnings=reconciliation.warnings,
        notes=review.notes,
        plan_hash=review.package.plan_hash,
        published_at=operation.at,
    )

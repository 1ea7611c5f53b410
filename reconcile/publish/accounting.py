"""Sum up a publication: for the store's totals, and for its author."""

from collections.abc import Sequence

from ...cas.operations import Operation
from ..decide.comparison import Comparison
from ..decide.step import Step
from ..model.records import CampaignState, ProblemState
from ..model.task import decode_task
from .mechanisms import size_of
from .receipt import Receipt, published_campaign, published_problem


def published_bytes(comparison: Comparison, revising: Sequence[Step]) -> int:
    """What these revisions would take if each kept its own copy of its files, its Skills and its Contract."""
    sizes = {name: size_of(each) for name, each in comparison.package.mechanisms.items()}
    root = comparison.package.root.mechanisms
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
    comparison: Comparison, operation: Operation, campaign: CampaignState | None, states: list[ProblemState]
) -> Receipt:
    reconciliation, package = comparison.reconciliation, comparison.package
    entry = reconciliation.campaign
    published = published_campaign(entry.slug, entry.action, campaign) if campaign and entry else None
    return Receipt(
        campaign_id=published.campaign_id if published else None,
        campaign=published,
        problems=[
            published_problem(step.problem.slug, step.decision.action, state, campaign)
            for step, state in zip(comparison.steps, states, strict=True)
        ],
        counts=reconciliation.counts,
        skill_version_ids=package.mechanism_ids("skill"),
        review_protocol_ids=package.mechanism_ids("review_protocol"),
        verifier_contract_ids=package.mechanism_ids("verifier_contract"),
        verifier_implementation_ids=package.mechanism_ids("verifier_implementation"),
        warnings=reconciliation.warnings,
        notes=comparison.notes,
        plan_hash=package.plan_hash,
        published_at=operation.at,
    )

"""Sum up a publication: the bytes that it adds to the store's totals, and its receipt."""

from collections.abc import Sequence

from ...cas.operations import Operation
from ..decide.comparison import Comparison
from ..decide.step import Step
from ..model.records import CampaignState, ProblemState
from ..model.task import decode_task
from .mechanisms import size_of
from .receipt import Receipt, published_campaign, published_problem, receipt_of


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


def receipt_for(
    comparison: Comparison, operation: Operation, campaign: CampaignState | None, states: list[ProblemState]
) -> Receipt:
    reconciliation = comparison.reconciliation
    entry = reconciliation.campaign
    return receipt_of(
        comparison.package,
        published_campaign(entry.slug, entry.action, campaign) if campaign and entry else None,
        [
            published_problem(step.problem.slug, step.decision.action, state, campaign)
            for step, state in zip(comparison.steps, states, strict=True)
        ],
        operation.at,
        notes=comparison.notes,
        warnings=reconciliation.warnings,
        checker_changes=reconciliation.checker_changes,
        new_evaluations=reconciliation.new_evaluations,
    )

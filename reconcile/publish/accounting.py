"""Sum up a publication: the bytes that it adds to the store's totals, and its receipt."""

from ...cas.operations import Operation
from ..decide.comparison import Comparison
from ..model.records import CampaignState
from ..model.task import decode_task
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from .mechanisms import size_of
from .receipt import PublishedProblem, Receipt, published_campaign, receipt_of


class MechanismSizes:
    def __init__(self, package: Package) -> None:
        self._sizes = {name: size_of(each) for name, each in package.mechanisms.items()}
        root = package.root.mechanisms
        self._inherited = sum(self._sizes.get(name or "", 0) for name in (*root.skill_ids, root.contract_id))

    def published_bytes(self, problem: CompiledProblem) -> int:
        """What a revision would take if it kept its own copy of its files, its Skills and its Contract."""
        total = problem.statement.size
        for blob in (*problem.references, *problem.sealed.values()):
            total += blob.size
        if problem.only_inherits:
            return total + self._inherited
        task = decode_task(problem.task)
        return total + sum(self._sizes.get(name or "", 0) for name in (*task.skills, task.verifier_contract))


def receipt_for(
    comparison: Comparison, operation: Operation, campaign: CampaignState | None, problems: list[PublishedProblem]
) -> Receipt:
    reconciliation = comparison.summary
    entry = reconciliation.campaign
    return receipt_of(
        comparison.package,
        published_campaign(entry.slug, entry.action, campaign) if campaign and entry else None,
        problems,
        operation.at,
        notes=comparison.notes,
        warnings=reconciliation.warnings,
        checker_changes=reconciliation.checker_changes,
        new_evaluations=reconciliation.new_evaluations,
    )

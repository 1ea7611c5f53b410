"""What one batch did, to be added to the report once the batch has been committed."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from ..decide.comparison import Comparison
from ..decide.decision import ACTIONS
from ..decide.duplicates import POSSIBLE_DUPLICATE
from ..decide.reconciliation import CheckerChange, NewEvaluation, PlanWarning
from ..model.ingest_records import Reject
from ..state.implementations import contract_of
from .records import Record
from .report import REJECTS_SHOWN, WARNINGS_SHOWN, IngestReport


class Tally:
    def __init__(self, earlier_changes: Sequence[CheckerChange]) -> None:
        self.warnings: list[PlanWarning] = []
        self.checker_changes = [replace(each) for each in earlier_changes]
        self._evaluations: list[NewEvaluation] = []

    def add(self, comparison: Comparison) -> None:
        if self.checker_changes:
            # A checker that an earlier batch replaced judges this batch's new Problems too.
            created = Counter(contract_of(step.problem.task) for step in comparison.steps if step.current is None)
            for change in self.checker_changes:
                change.problems += created[change.contract_id]
        self.checker_changes += comparison.checker_changes
        self._evaluations += comparison.reconciliation.new_evaluations

    def add_to(self, report: IngestReport, records: Sequence[Record], rejects: Sequence[Reject]) -> None:
        actions = Counter(record.action for record in records)
        report.counts = {action: report.counts[action] + actions[action] for action in ACTIONS}
        report.records += len(records)
        report.superseded += actions["superseded"]
        report.possible_duplicates += sum(each.code == POSSIBLE_DUPLICATE for each in self.warnings)
        report.first_warnings += self.warnings[: WARNINGS_SHOWN - len(report.first_warnings)]
        report.first_rejects += rejects[: REJECTS_SHOWN - len(report.first_rejects)]
        report.checker_changes = self.checker_changes
        by_terms = {each.commitment: each for each in report.new_evaluations}
        for each in self._evaluations:
            by_terms.setdefault(each.commitment, replace(each, problems=0)).problems += each.problems
        report.new_evaluations = list(by_terms.values())

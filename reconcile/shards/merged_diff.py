"""Put the diffs of a package's shards together, as the diff of the whole."""

from collections.abc import Sequence

from ...cas.errors import TfpCasError
from ..explain.merging import merge_causes
from ..explain.report import DiffReport
from ..findings import counted
from ..package.compile import Package
from ..package.file_tree import refusal
from ..reports import Failure
from ..review.decision import ACTIONS
from ..review.reconciliation import Reconciliation
from .forecast import forecast
from .tally import with_store_notes, without_repeats


def merged_diff(package: Package, parts: Sequence[DiffReport]) -> DiffReport:
    errors = without_repeats(part.errors for part in parts)
    notes = with_store_notes(package, [note for part in parts for note in part.notes])
    report = DiffReport(errors, notes, package.plan_hash)
    report.conformance = without_repeats(part.conformance for part in parts)
    report.images = without_repeats(part.images for part in parts)
    reconciliations = [part.reconciliation for part in parts if part.reconciliation]
    if len(reconciliations) == len(parts):
        whole = report.reconciliation = _merged_reconciliation(reconciliations)
        report.causes = merge_causes(part.causes for part in parts)
        report.campaign_causes = parts[0].campaign_causes
        report.shards = forecast(package, whole) if whole.has_changes else None
    failures = [part.error for part in parts if part.error]
    if failures:
        report.fail(_refusal(report, failures))
    return report


def _refusal(report: DiffReport, failures: list[Failure]) -> TfpCasError:
    """Errors come before conflicts, and each is counted over the whole package."""
    first = next((each for each in failures if each.code != "conflict"), failures[0])
    if first.code == "invalid_package":
        return refusal(report.errors)
    if first.code == "conflict" and report.reconciliation:
        conflicts = report.reconciliation.conflicts
        cause = f"{conflicts[0].slug}: {conflicts[0].reason}"
        return TfpCasError("conflict", f"{counted(len(conflicts), 'conflict')}, so nothing is published. {cause}.")
    return TfpCasError(first.code, first.message)


def _merged_reconciliation(parts: Sequence[Reconciliation]) -> Reconciliation:
    return Reconciliation(
        campaign=parts[0].campaign,
        problems=[entry for part in parts for entry in part.problems],
        counts={action: sum(part.counts[action] for part in parts) for action in ACTIONS},
        warnings=[warning for part in parts for warning in part.warnings],
        new_mechanisms=list({each.id: each for part in parts for each in part.new_mechanisms}.values()),
    )

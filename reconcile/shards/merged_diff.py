"""Put the diffs of a package's shards together, as the diff of the whole."""

from collections.abc import Iterable, Sequence

from msgspec.structs import astuple

from ...cas.errors import TfpCasError
from ..explain.edits import in_any_folder
from ..explain.report import Cause, DiffReport
from ..findings import counted
from ..package.compile import Package
from ..package.file_tree import refusal
from ..reports import Failure
from ..review.decision import ACTIONS
from ..review.reconciliation import Reconciliation
from .forecast import forecast
from .tally import with_store_notes


def merged_diff(package: Package, parts: Sequence[DiffReport]) -> DiffReport:
    errors = list({astuple(error): error for part in parts for error in part.errors}.values())
    notes = with_store_notes(package, [note for part in parts for note in part.notes])
    report = DiffReport(errors, notes, package.plan_hash)
    reconciliations = [part.reconciliation for part in parts if part.reconciliation]
    if len(reconciliations) == len(parts):
        whole = report.reconciliation = _merged_reconciliation(reconciliations)
        report.causes = _merged_causes(cause for part in parts for cause in part.causes)
        report.campaign_causes = parts[0].campaign_causes
        report.shards = forecast(package, whole)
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
        return TfpCasError(
            "conflict", f"{counted(len(conflicts), 'conflict')}. {conflicts[0].slug}: {conflicts[0].reason}."
        )
    return TfpCasError(first.code, first.message)


def _merged_reconciliation(parts: Sequence[Reconciliation]) -> Reconciliation:
    return Reconciliation(
        campaign=parts[0].campaign,
        problems=[entry for part in parts for entry in part.problems],
        counts={action: sum(part.counts[action] for part in parts) for action in ACTIONS},
        warnings=[warning for part in parts for warning in part.warnings],
        new_mechanisms=list({each.id: each for part in parts for each in part.new_mechanisms}.values()),
    )


def _merged_causes(causes: Iterable[Cause]) -> list[Cause]:
    merged: dict[str, Cause] = {}
    for cause in causes:
        first = merged.setdefault(cause.id, cause)
        if first is not cause:
            first.count += cause.count
            first.through += [carrier for carrier in cause.through if carrier not in first.through]
            if cause.example or (cause.file, cause.before) != (first.file, first.before):
                first.example = first.example or first.file
                first.file = first.file if cause.file == first.file else in_any_folder(first.example)
    return sorted(merged.values(), key=lambda each: (not each.revises, -each.count, each.file, each.field, each.id))

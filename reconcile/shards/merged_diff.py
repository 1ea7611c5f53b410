"""Put the diffs of a package's shards together, as the diff of the whole."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ..decide.decision import count_actions
from ..decide.reconciliation import NewMechanism, ProblemEntry, Reconciliation
from ..explain.merging import merge_causes
from ..explain.report import Cause, DiffReport
from ..explain.shard_forecast import forecast
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..package.file_tree import refusal
from .across_shards import duplicates, sealing_conflicts
from .cross_shard_pins import naming_later_authors
from .tally import with_store_notes, without_repeats


def merged_diff(
    package: Package, problems: Sequence[CompiledProblem], parts: Sequence[DiffReport], single: DiffReport | None
) -> DiffReport:
    """`single` is one of the shards again, with one Problem explained in full."""
    errors = naming_later_authors(package, without_repeats(part.errors for part in parts))
    notes = with_store_notes(package, [note for part in parts for note in part.notes])
    report = DiffReport(errors, notes, package.plan_hash)
    report.conformance = without_repeats(part.conformance for part in parts)
    report.images = without_repeats(part.images for part in parts)
    reconciliations = [part.reconciliation for part in parts if part.reconciliation]
    if len(reconciliations) == len(parts):
        whole = report.reconciliation = _merged_reconciliation(problems, reconciliations)
        causes = single.causes if single else merge_causes(part.causes for part in parts)
        report.causes = _counted_over(whole, causes)
        report.campaign_causes = parts[0].campaign_causes
        report.problem = single.problem if single else None
        report.shards = forecast(package, whole) if whole.has_changes else None
    report.fail(_refusal(report, parts))
    return report


def _refusal(report: DiffReport, parts: Sequence[DiffReport]) -> TfpCasError | None:
    """Errors come before conflicts, and each is counted over the whole package."""
    first = next((part.error for part in parts if part.error and part.error.code != "conflict"), None)
    if first:
        return refusal(report.errors) if first.code == "invalid_package" else TfpCasError(first.code, first.message)
    return report.reconciliation.refusal() if report.reconciliation else None


def _merged_reconciliation(problems: Sequence[CompiledProblem], parts: Sequence[Reconciliation]) -> Reconciliation:
    entries = {entry.slug: entry for part in parts for entry in part.problems}

    def decided() -> list[tuple[CompiledProblem, ProblemEntry]]:
        return [(problem, entries[problem.slug]) for problem in problems if problem.slug in entries]

    for slug, conflict in sealing_conflicts(decided()).items():
        entries[slug] = ProblemEntry(slug, "conflict", reason=conflict.reason, resolution=conflict.resolution)
    # Where several Problems author one mechanism, the first names its file.
    new_mechanisms: dict[str, NewMechanism] = {}
    for part in parts:
        for each in part.new_mechanisms:
            new_mechanisms.setdefault(each.id, each)
    return Reconciliation(
        campaign=parts[0].campaign,
        problems=list(entries.values()),
        counts=count_actions(entry.action for entry in entries.values()),
        warnings=list(duplicates(decided(), {each.slug: each.of for part in parts for each in part.warnings})),
        new_mechanisms=list(new_mechanisms.values()),
    )


def _counted_over(whole: Reconciliation, causes: list[Cause]) -> list[Cause]:
    """A shard counts only its own Problems, and some that prove to be conflicts."""
    changes = (entry.changes for entry in whole.problems if entry.changes)
    counts = Counter(name for each in changes for name in {name for change in each for name in change.causes or ()})
    return [replace(cause, count=counts[cause.id]) for cause in causes if cause.id in counts]

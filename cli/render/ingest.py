"""An ingest's report, on a terminal or as part of a diff."""

from collections.abc import Iterator

from msgspec.structs import replace

from ...reconcile import DiffReport, Finding, IngestReport, Reject, counted
from ..terminal import Toned, say, say_store, some_of
from .findings import render_findings
from .reconciliation import SHOWN_OF_AN_ACTION, counts_line, render_checker_changes, render_commitments, render_rest


def as_diff(report: IngestReport, *, with_findings: bool) -> DiffReport:
    """For a diff's renderers. `with_findings` adds what only an ingest has, as notes."""
    # They would say to give the id to `draft`.
    return replace(report, diff_id=None, notes=[*_findings(report), *report.notes] if with_findings else report.notes)


def render_ingest(report: IngestReport) -> None:
    """All of a real run, or what a dry run has besides its diff."""
    if not report.dry_run:
        _render_publication(report)
    for reject in report.first_rejects:
        say(Toned("rejected ", "removed"), Toned(_where(reject), "strong"), Toned(f" [{reject.code}]", "faint"))
        say(f"  {reject.reason}")
    if more := report.rejected - len(report.first_rejects):
        say(Toned(f"... and {more:,} more.", "faint"))
    if report.absent:
        for slug in report.absent[:SHOWN_OF_AN_ACTION]:
            say(Toned("? absent  ", "changed"), f" {slug}")
        render_rest(report.absent)
        say(_about_absent(report))
    if report.possibly_absent:
        say(Toned("warning ", "changed"), _about_possibly_absent(report))
    if report.needs_restart:
        say(Toned("warning ", "changed"), _about_restart(report))
    resumed = f", after the {report.resumed_after:,} read before" if report.resumed_after else ""
    say(f"Read {counted(report.records, 'record')}{resumed}")
    unpublished = {"superseded": report.superseded, "rejected": report.rejected}
    counts = counts_line(report.counts) + "".join(f", {n:,} {label}" for label, n in unpublished.items() if n)
    say(Toned(f"{'Would publish' if report.dry_run else 'Published'}: {counts}", "strong"))
    say(Toned(f"Cursor: {report.cursor}", "faint"))
    if report.rejects_file and not report.rejected:
        say(Toned(f"Earlier runs rejected {report.rejected_in_all:,}: {report.rejects_file}", "faint"))
    if not report.dry_run:
        say_store(report.store)
    elif report.reconciliation and report.reconciliation.has_changes:
        say(_how_to_publish(report))


def _render_publication(report: IngestReport) -> None:
    render_findings([], report.notes)
    render_checker_changes(report.checker_changes)
    render_commitments(report.new_evaluations)
    for warning in (shown := report.first_warnings[:SHOWN_OF_AN_ACTION]):
        say(Toned("warning ", "changed"), f"{warning.message} [{warning.code}]")
    if report.possible_duplicates > len(shown):
        say(Toned(f"  {counted(report.possible_duplicates, 'new Problem')} in all have the task of another.", "faint"))


def _findings(report: IngestReport) -> Iterator[Finding]:
    if report.needs_restart:
        yield Finding(report.cursor, "", "needs_restart", _about_restart(report))
    yield Finding(report.cursor, "", "diff_id", _how_to_publish(report))
    if report.rejected:
        yield Finding(report.cursor, "", "rejected", f"{counted(report.rejected, 'record')} would be rejected.")
    yield from (Finding(_where(each), "", each.code, each.reason) for each in report.first_rejects)
    if report.absent:
        yield Finding(report.cursor, "", "absent", _about_absent(report))
        yield from (Finding(slug, "", "absent", "Its record is gone.") for slug in report.absent)
    if report.possibly_absent:
        yield Finding(report.cursor, "", "possibly_absent", _about_possibly_absent(report))


def _where(reject: Reject) -> str:
    place = reject.path or f"line {reject.line}"
    return f"{place} of {reject.source}" if reject.source else place


def _about_absent(report: IngestReport) -> str:
    problems = counted(len(report.absent or ()), "Problem")
    return f"The corpus has no record now for {problems}. Nothing is archived until you run `tfp-cas archive`."


def _about_possibly_absent(report: IngestReport) -> str:
    slugs = report.possibly_absent
    return (
        f"No record was found for {counted(len(slugs), 'Problem')} ({some_of(slugs)}), but a rejected record gave no "
        "slug and may be among them. Correct or remove it to learn which are absent."
    )


def _about_restart(report: IngestReport) -> str:
    return f"{report.needs_restart} This is what --restart would do."


def _how_to_publish(report: IngestReport) -> str:
    restart = "--restart " if report.needs_restart else ""
    return f"To publish exactly this, replace --dry-run with: {restart}--expect {report.diff_id}"

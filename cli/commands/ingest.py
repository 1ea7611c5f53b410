from pathlib import Path
from typing import Annotated

import typer

from ...reconcile.api.generating import DEFAULT_BATCH
from ...reconcile.ingest.report import IngestReport, OnRepeat
from ...reconcile.model.findings import counted
from ..command import command, new_app
from ..invocation import Invocation
from ..render.findings import render_findings
from ..render.reconciliation import counts_line
from ..terminal import Toned, say, tell

app = new_app()


def _render(report: IngestReport) -> None:
    render_findings([], report.notes)
    for reject in report.first_rejects:
        say(Toned("rejected ", "removed"), Toned(f"line {reject.line}", "strong"), Toned(f" [{reject.code}]", "faint"))
        say(f"  {reject.reason}")
    if more := report.rejected - len(report.first_rejects):
        say(Toned(f"... and {more:,} more.", "faint"))
    if report.needs_restart:
        say(Toned("warning ", "changed"), f"{report.needs_restart} These are the counts with --restart.")
    if report.possible_duplicates:
        problems = counted(report.possible_duplicates, "new Problem")
        say(Toned("warning ", "changed"), f"{problems} with the same task as another [possible_duplicate]")
    resumed = f", after the {report.resumed_after:,} read before" if report.resumed_after else ""
    say(f"Read {counted(report.records, 'record')}{resumed}")
    unpublished = {"superseded": report.superseded, "rejected": report.rejected}
    counts = counts_line(report.counts) + "".join(f", {n:,} {label}" for label, n in unpublished.items() if n)
    say(Toned(f"{'Would publish' if report.dry_run else 'Published'}: {counts}", "strong"))
    say(Toned(f"Cursor: {report.cursor}", "faint"))
    if report.rejects_file and not report.rejected:
        say(Toned(f"Earlier runs rejected {report.rejected_in_all:,}: {report.rejects_file}", "faint"))
    say(Toned(f"Store: {report.store or 'none yet, so compared with an empty one'}", "faint"))


@command(app, _render)
def ingest(
    cli: Invocation,
    file: Annotated[str, typer.Argument(metavar="FILE", help="JSON Lines, plain or gzip. - reads stdin.")],
    campaign: Annotated[Path, typer.Option(metavar="DIR", help="A Campaign folder with a template/.")],
    batch: Annotated[int, typer.Option(metavar="N", help="Commit every N records.")] = DEFAULT_BATCH,
    cursor: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default, the Campaign's slug and FILE's path from DIR.")
    ] = None,
    restart: Annotated[bool, typer.Option("--restart", help="Begin again, and revise what has changed.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Give the counts, and change nothing.")] = False,
    on_repeat: Annotated[OnRepeat, typer.Option(help="For a slug that comes again with other content.")] = "reject",
) -> IngestReport:
    """Each batch commits with its cursor, so after a crash, Ctrl-C or more records, the same command goes on."""
    try:
        return cli.registry(campaign).ingest(
            file, campaign, batch=batch, cursor=cursor, restart=restart, dry_run=dry_run, on_repeat=on_repeat
        )
    except KeyboardInterrupt:
        cli.end_progress()
        if not dry_run:
            tell("Stopped. Every batch that was committed stands, and the same command goes on.")
        raise

from pathlib import Path
from typing import Annotated

import typer

from ...reconcile import ExportReport, counted
from ..command import IncludeSealed, command, new_app
from ..invocation import Invocation
from ..listing_options import At, InCampaign
from ..render.findings import render_findings
from ..terminal import Toned, say, say_store, some_of

app = new_app()

_SHOWN = 10


def _render(report: ExportReport) -> None:
    render_findings([], report.notes)
    for each in report.packages[:_SHOWN]:
        size = f", {counted(each.problems, 'Problem')}" if each.kind == "campaign" else ""
        say(f"{Path(report.dir, each.dir)}  {each.kind.capitalize()} {each.slug}{size}, owned by {each.owner}")
    if more := len(report.packages[_SHOWN:]):
        say(Toned(f"... and {counted(more, 'more package')}. --json lists them all.", "faint"))
    if report.pinned:
        say(f"Pinned, so another store needs an alias for each: {some_of(report.pinned)}")
    if report.sealed_files:
        say(Toned(f"Wrote {counted(report.sealed_files, 'sealed file')}. Keep this folder private.", "changed"))
    totals = f"{counted(report.problems_total, 'Problem')} in {counted(report.files, 'file')}"
    say(Toned(f"Exported {totals}, as of operation {report.operation}.", "strong"))
    if report.next:
        say(f"There are more. Go on with --since {report.next}")
    say_store(report.store)


@command(app, _render)
def export(
    cli: Invocation,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    campaign: InCampaign = None,
    problem: Annotated[str | None, typer.Option(metavar="SLUG", help="Only this Problem, as its own package.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="OP", help="Only what changed after this operation, or a batch's `next`.")
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Stop after this many Problems.")] = None,
    at: At = None,
    include_sealed: IncludeSealed = False,
) -> ExportReport:
    """Publishing those files again would change nothing. No file is overwritten."""
    return cli.registry(folder).export(
        folder, campaign=campaign, problem=problem, since=since, limit=limit, at=at, include_sealed=include_sealed
    )

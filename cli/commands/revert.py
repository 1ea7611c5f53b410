import shlex
from typing import Annotated

import typer

from ...reconcile import RevertReport, counted
from ..command import already_written, command, new_app
from ..completion import complete_slug
from ..diff.rerunning import same_store_options
from ..diff.text import render_text
from ..invocation import Invocation
from ..plan_options import ReplaceChecker
from ..terminal import Toned, say, some_of

app = new_app()


def _render(report: RevertReport, publish_command: str) -> None:
    render_text(report, list_all=True, publish_command=publish_command)
    if kept := report.kept:
        say(f"Kept the {counted(len(kept), 'Problem')} that {report.reverted} created: {some_of(kept)}")
        say("Nothing published can be removed. `tfp-cas archive SLUG...` takes a Problem out of use.")
    if report.operation:
        say(Toned(f"Published as operation {report.operation}.", "strong"))
    elif report.ok:
        say("This was a dry run, so nothing was published." if report.dry_run else "There was nothing to take back.")


@command(app, already_written)
def revert(
    cli: Invocation,
    name: Annotated[
        str | None, typer.Argument(metavar="[SLUG@N]", help="The revision to go back to.", autocompletion=complete_slug)
    ] = None,
    operation: Annotated[int | None, typer.Option(metavar="N", help="Take back what this operation published.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what it would change.")] = False,
    expect: Annotated[
        str | None, typer.Option(metavar="DIFF_ID", help="Publish exactly what that dry run showed, or nothing.")
    ] = None,
    replace_checker: ReplaceChecker = False,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="Why. It becomes the new revisions' note.")] = None,
) -> RevertReport:
    """It makes new revisions with the earlier task, metadata and checkers. No history is rewritten."""
    report = cli.registry().revert(
        name, operation=operation, dry_run=dry_run, expect=expect, replace_checker=replace_checker, note=note
    )
    if not cli.json:
        cli.end_progress()
        words = ["tfp-cas", "revert", *([name] if name else ["--operation", str(operation)])]
        words += ["--replace-checker"] * replace_checker + (["--note", note] if note else [])
        _render(report, shlex.join(words + same_store_options(cli)))
    return report

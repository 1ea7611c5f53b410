from typing import Annotated

import typer

from ...reconcile.history.log import LoggedOperation, LogReport
from ..command import command, new_app
from ..invocation import Invocation
from ..terminal import Toned, say, say_text

app = new_app()


def _render(report: LogReport) -> None:
    for each in report.revisions or ():
        say(Toned(f"revision {each.revision_number}", "strong"), f"  {each.id}  {each.created_at}  {each.created_by}")
        if each.changes:
            say(f"  changed: {', '.join(change.field for change in each.changes)}")
        if each.changelog_md:
            say_text(each.changelog_md, "  ")


def _render_operation(operation: LoggedOperation) -> None:
    say(f"{operation.id}  {operation.at}  {operation.user}  ", Toned(operation.command, "strong"))


@command(app, _render)
def log(cli: Invocation, slug: Annotated[str | None, typer.Argument(metavar="[SLUG]")] = None) -> LogReport:
    if slug is not None:
        return cli.registry().log(slug)
    cli.stream("operations", cli.registry().iter_operations(), _render_operation)
    return LogReport()

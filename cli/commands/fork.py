import shlex
from typing import Annotated

import typer

from ...reconcile import ForkReport, counted
from ..command import command, new_app
from ..invocation import Invocation
from ..terminal import readable_size, say

app = new_app()


def _render(report: ForkReport) -> None:
    contents = f"{counted(report.problems, 'Problem')}, {readable_size(report.object_bytes)}"
    say(f"Forked {report.store} to {report.fork} ({contents}).")
    say(f"Use it with --store {shlex.quote(report.fork)}.")


@command(app, _render)
def fork(
    cli: Invocation,
    destination: Annotated[
        str, typer.Argument(metavar="DEST", help="A new or empty folder, or an empty postgresql:// database.")
    ],
) -> ForkReport:
    """The copy shares no file with the store, has its own id and holds no token. It also serves as a backup."""
    return cli.registry().fork(destination)

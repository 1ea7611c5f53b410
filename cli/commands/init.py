from pathlib import Path
from typing import Annotated

import typer

from ...reconcile.package.scaffold import InitReport
from ..command import command, new_app
from ..invocation import Invocation
from ..terminal import say

app = new_app()


def _render(report: InitReport) -> None:
    for file in report.files:
        if not file.startswith("."):
            say(f"Wrote {Path(report.dir, file)}")
    say("Edit these, then run `tfp-cas lint` on the folder.")


@command(app, _render)
def init(
    cli: Invocation,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Its name becomes the slug.")],
    campaign: Annotated[bool, typer.Option("--campaign", help="Make a Campaign folder with one Problem.")] = False,
) -> InitReport:
    return cli.registry(folder).init(folder, campaign=campaign)

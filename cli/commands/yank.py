from typing import Annotated

import typer

from ...reconcile import YankReport
from ..command import command, new_app
from ..invocation import Invocation
from ..terminal import say, say_store

app = new_app()


def _render(report: YankReport) -> None:
    if report.yank is None:
        say(f"{report.id} may be used again." if report.changed else f"{report.id} was not yanked.")
    elif report.kind == "verifier_implementation":
        say(f"{report.id} is yanked, and judges nothing. Publish a corrected checker to take its place.")
    else:
        say(f"{report.id} is yanked. No new revision may use it, and those that already do are unchanged.")
    say_store(report.store, aside=True)


@command(app, _render)
def yank(
    cli: Invocation,
    mechanism_id: Annotated[
        str, typer.Argument(metavar="ID", help="The id of a Skill, protocol, Contract or Implementation.")
    ],
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why. Anyone can read it.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Allow it to be used again.")] = False,
) -> YankReport:
    """For the user who published it, or an administrator. Published revisions stand."""
    return cli.registry().yank(mechanism_id, reason, undo=undo)

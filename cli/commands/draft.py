from typing import Annotated

import typer

from ...reconcile.publish.receipt import DraftReport
from ..command import Package, command, new_app
from ..cursor_options import parse_cursor_move
from ..invocation import Invocation
from ..render.receipt import render_receipt

app = new_app()


@command(app, render_receipt)
def draft(
    cli: Invocation,
    folder: Package,
    expect: Annotated[str | None, typer.Option(metavar="PLAN_HASH", help="Refuse any other plan.")] = None,
    cursor: Annotated[str | None, typer.Option(metavar="NAME", help="Move this cursor in the same commit.")] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="JSON", help="Where it is; null if new.")] = None,
    to: Annotated[str | None, typer.Option(metavar="JSON", help="Where it moves to.")] = None,
) -> DraftReport:
    """Any error or conflict publishes nothing. New work is private."""
    return cli.registry(folder).draft(folder, expect=expect, cursor=parse_cursor_move(cursor, start, to))

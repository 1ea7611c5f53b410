import json
from typing import Annotated

import typer
from msgspec import UNSET

from ...reconcile import CursorReport, CursorsReport
from ..command import command, new_app
from ..cursor_options import parse_cursor_value
from ..invocation import Invocation
from ..terminal import say, say_store

app = new_app()

Name = Annotated[str, typer.Argument(metavar="NAME")]


def _render_value(report: CursorReport) -> None:
    # In ASCII, so that a script can hand it back to --from whatever it holds.
    say(json.dumps(report.value))
    say_store(report.store, aside=True)


def _render_removal(report: CursorReport) -> None:
    say(f"Removed the cursor {report.name}")
    say_store(report.store)


def _render_all(report: CursorsReport) -> None:
    for cursor in report.cursors:
        say(f"{cursor.name}  {json.dumps(cursor.value)}")
    say_store(report.store, aside=True)


@command(app, _render_value)
def get(cli: Invocation, name: Name) -> CursorReport:
    """Print a cursor's value as JSON: null if it is not set."""
    return cli.registry().get_cursor(name)


@command(app, _render_value, "set")
def set_value(
    cli: Invocation,
    name: Name,
    value: Annotated[str, typer.Argument(metavar="JSON")],
    start: Annotated[str | None, typer.Option("--from", metavar="JSON", help="Only from this; null if new.")] = None,
) -> CursorReport:
    """Move a cursor without publishing."""
    expected = UNSET if start is None else parse_cursor_value(start)
    return cli.registry().set_cursor(name, parse_cursor_value(value), expected=expected)


@command(app, _render_all)
def ls(cli: Invocation) -> CursorsReport:
    """List your cursors."""
    return cli.registry().cursors()


@command(app, _render_removal)
def rm(cli: Invocation, name: Name) -> CursorReport:
    """Forget a cursor. What it published stays."""
    return cli.registry().remove_cursor(name)

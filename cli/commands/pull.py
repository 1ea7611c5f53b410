from typing import Annotated

import typer

from ...reconcile import CloneReport
from ..command import command, new_app
from ..invocation import DEFAULT_STORE, Invocation
from ..render.clone import render_pull

app = new_app()


@command(app, render_pull)
def pull(
    cli: Invocation,
    source: Annotated[
        str | None, typer.Argument(metavar="[SOURCE]", help="Where the source is now, if it has moved.")
    ] = None,
    include_sealed: Annotated[
        bool | None,
        typer.Option(
            "--include-sealed/--drop-sealed", help="From now on, hold the sealed files that you manage, or not."
        ),
    ] = None,
    reset: Annotated[
        bool, typer.Option("--reset", help="Match a source that has lost history, and lose that here too.")
    ] = False,
) -> CloneReport:
    """It is one transaction. Work that you may no longer list leaves the clone."""
    registry = cli.open_store(cli.find_store() or DEFAULT_STORE)
    return registry.pull(source or cli.typed_remote, include_sealed=include_sealed, reset=reset)

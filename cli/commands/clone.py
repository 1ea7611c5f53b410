from typing import Annotated

import typer

from ...reconcile import CloneReport, is_server_url, usage_error
from ..command import command, new_app
from ..connecting import connect
from ..invocation import Invocation
from ..render.clone import render_clone

app = new_app()


@command(app, render_clone)
def clone(
    cli: Invocation,
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A server's URL, or a store.")],
    destination: Annotated[str, typer.Argument(metavar="DEST", help="A new or empty folder.")],
    include_sealed: Annotated[
        bool, typer.Option("--include-sealed", help="Also copy the sealed files that you manage.")
    ] = False,
) -> CloneReport:
    """It holds what you may list, with its history, and refuses every change. `pull` brings it up to date."""
    if cli.typed_remote:
        raise usage_error("clone takes the server as its SOURCE. Drop --remote.")
    registry = connect(cli, source) if is_server_url(source) else cli.open_store(source)
    return registry.clone(destination, include_sealed=include_sealed)

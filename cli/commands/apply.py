from typing import Annotated

import typer

from ...reconcile import Receipt
from ..command import command, new_app
from ..invocation import Invocation
from ..render.receipt import render_receipt

app = new_app()


@command(app, render_receipt)
def apply(
    cli: Invocation,
    upload_id: Annotated[str, typer.Argument(metavar="UPLOAD_ID")],
    plan_hash: Annotated[str, typer.Option(metavar="HASH", help="The plan hash that validation gave.")],
) -> Receipt:
    """It is refused if anything that its validation observed has changed since."""
    return cli.registry().apply(upload_id, plan_hash)

from typing import Annotated

import typer

from ...reconcile import ProposalReport
from ..command import command, new_app
from ..invocation import Invocation
from ..render.proposal import render_proposal

app = new_app()


@command(app, render_proposal)
def accept(
    cli: Invocation,
    proposal_id: Annotated[str, typer.Argument(metavar="ID")],
    expect: Annotated[
        str | None, typer.Option(metavar="DIFF_ID", help="Publish exactly what `diff ID` showed, or nothing.")
    ] = None,
) -> ProposalReport:
    """For an administrator, or the Problem's trusted owner. The Problem keeps its owner and its visibility."""
    return cli.registry().accept(proposal_id, expect=expect)

from typing import Annotated

import typer

from ...reconcile import ProposalReport
from ..command import command, new_app
from ..invocation import Invocation
from ..render.proposal import render_proposal

app = new_app()


@command(app, render_proposal)
def decline(
    cli: Invocation,
    proposal_id: Annotated[str, typer.Argument(metavar="ID")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. The proposer can read it.")],
) -> ProposalReport:
    """For an administrator, or the Problem's trusted owner."""
    return cli.registry().decline(proposal_id, reason)

from ...reconcile import ProposalReport
from ..command import Package, command, new_app
from ..invocation import Invocation
from ..plan_options import Select
from ..render.proposal import render_proposal

app = new_app()


@command(app, render_proposal)
def propose(cli: Invocation, folder: Package, select: Select = None) -> ProposalReport:
    """A new or private Problem becomes your private work. A change to shared work waits for a decision."""
    return cli.registry(folder).propose(folder, select=select or None)

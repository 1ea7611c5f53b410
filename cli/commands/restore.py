from ...reconcile import ArchiveReport
from ..command import IsCampaign, command, new_app
from ..invocation import Invocation
from ..render.lifecycle import render_archiving
from ..slug_lists import Slugs, with_stdin

app = new_app()


@command(app, render_archiving)
def restore(cli: Invocation, slugs: Slugs, campaign: IsCampaign = False) -> ArchiveReport:
    """A restored Campaign's Problems stay archived until each is reopened. If any slug is refused, none changes."""
    return cli.registry().restore(with_stdin(slugs), campaign=campaign)

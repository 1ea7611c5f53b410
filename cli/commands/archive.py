from ...reconcile import ArchiveReport
from ..command import IsCampaign, command, new_app
from ..invocation import Invocation
from ..render.lifecycle import render_archiving
from ..slug_lists import Slugs, with_stdin

app = new_app()


@command(app, render_archiving)
def archive(cli: Invocation, slugs: Slugs, campaign: IsCampaign = False) -> ArchiveReport:
    """A Campaign takes its open Problems with it. Nothing is deleted. If any slug is refused, none changes."""
    return cli.registry().archive(with_stdin(slugs), campaign=campaign)

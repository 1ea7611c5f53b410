from ...reconcile.manage.lifecycle import LifecycleReport
from ..command import IsCampaign, Slug, command, new_app
from ..invocation import Invocation
from ..render.lifecycle import render_lifecycle

app = new_app()


@command(app, render_lifecycle)
def archive(cli: Invocation, slug: Slug, campaign: IsCampaign = False) -> LifecycleReport:
    """A Campaign takes its open Problems with it. Nothing is deleted."""
    return cli.registry().archive(slug, campaign=campaign)

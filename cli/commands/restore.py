from ...reconcile.manage.lifecycle import LifecycleReport
from ..command import IsCampaign, Slug, command, new_app
from ..invocation import Invocation
from ..render.lifecycle import render_lifecycle

app = new_app()


@command(app, render_lifecycle)
def restore(cli: Invocation, slug: Slug, campaign: IsCampaign = False) -> LifecycleReport:
    """A restored Campaign's Problems stay archived until each is reopened."""
    return cli.registry().restore(slug, campaign=campaign)

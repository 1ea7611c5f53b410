from typing import Annotated

import typer

from ...reconcile import LifecycleReport, VisibilitySetting
from ..command import IsCampaign, Slug, command, new_app
from ..invocation import Invocation
from ..render.lifecycle import render_lifecycle

app = new_app()


@command(app, render_lifecycle)
def visibility(
    cli: Invocation,
    slug: Slug,
    setting: Annotated[
        VisibilitySetting, typer.Argument(metavar="VISIBILITY", help="With inherit, a Problem follows its Campaign.")
    ],
    campaign: IsCampaign = False,
) -> LifecycleReport:
    """A Problem can be less visible than its Campaign, but never more."""
    return cli.registry().visibility(slug, setting, campaign=campaign)

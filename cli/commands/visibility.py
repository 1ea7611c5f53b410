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
    setting: Annotated[VisibilitySetting, typer.Argument(metavar="VISIBILITY")],
    campaign: IsCampaign = False,
) -> LifecycleReport:
    """VISIBILITY is private, unlisted, listed or inherit. A Problem is never more visible than its Campaign."""
    return cli.registry().visibility(slug, setting, campaign=campaign)

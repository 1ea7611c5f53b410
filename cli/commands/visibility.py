from typing import Annotated

import typer

from ...reconcile import LifecycleReport, VisibilitySetting
from ..command import IsCampaign, Slug, command, new_app
from ..invocation import Invocation
from ..render.lifecycle import render_lifecycle

app = new_app()


@command(app, render_lifecycle)
def visibility(
    cli: Invocation, slug: Slug, setting: Annotated[VisibilitySetting, typer.Argument()], campaign: IsCampaign = False
) -> LifecycleReport:
    """A Problem may restrict its Campaign's visibility, but never widen it."""
    return cli.registry().visibility(slug, setting, campaign=campaign)

"""The options and arguments of the commands that list Problems or read their history."""

from typing import Annotated

import typer

from .completion import complete_campaign, complete_slug

Revision = Annotated[
    str, typer.Argument(metavar="SLUG[@N]", help="A Problem, or its revision N.", autocompletion=complete_slug)
]
InCampaign = Annotated[
    str | None, typer.Option(metavar="SLUG", help="Only this Campaign's.", autocompletion=complete_campaign)
]
After = Annotated[str, typer.Option(metavar="SLUG", help="Start after this slug.", show_default=False)]
Limit = Annotated[int | None, typer.Option(metavar="N", help="Stop after this many.")]
At = Annotated[
    str | None,
    typer.Option(metavar="OPERATION_OR_TIME", help="As it stood after this operation, or at this date or time."),
]

from typing import Annotated

import typer

from ...reconcile import UnsealReport
from ..command import IsCampaign, command, new_app
from ..invocation import Invocation
from ..listing_options import Revision
from ..terminal import say, say_fields, some_of

app = new_app()


def _render(report: UnsealReport) -> None:
    say_fields(
        {
            "evaluation": some_of(report.evaluation_ids),
            "sealed until": report.sealed_until,
            "files": some_of(report.hashes, 16),
            "revisions": ", ".join(report.revisions),
            "store": report.store,
        }
    )
    if report.unsealed_at:
        say(f"Released at {report.unsealed_at}.")
    else:
        say("Nothing is released yet. A release covers all of the above, and cannot be undone. To make it, add:")
        say(f"  --confirm {report.scope_hash} --reason TEXT")


@command(app, _render)
def unseal(
    cli: Invocation,
    slug: Revision,
    campaign: IsCampaign = False,
    confirm: Annotated[str | None, typer.Option(metavar="SCOPE_HASH", help="The scope that you have read.")] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="The public reason.")] = None,
) -> UnsealReport:
    """With no options, it only shows what a release would cover."""
    return cli.registry().unseal(slug, campaign=campaign, confirm=confirm, reason=reason)

from typing import Annotated

import typer

from ...reconcile.manage.unsealing import UnsealReport
from ..command import Slug, command, new_app
from ..invocation import Invocation
from ..terminal import say, say_fields

app = new_app()


def _render(report: UnsealReport) -> None:
    say_fields(
        {
            "evaluation": report.evaluation_id,
            "sealed until": report.sealed_until,
            "files": ", ".join(report.hashes),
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
    slug: Slug,
    confirm: Annotated[str | None, typer.Option(metavar="SCOPE_HASH", help="The scope that you have read.")] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="The public reason.")] = None,
) -> UnsealReport:
    """With no options, it only shows what a release would cover."""
    return cli.registry().unseal(slug, confirm=confirm, reason=reason)

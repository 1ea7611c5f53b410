from typing import Annotated, Literal

import typer

from ...reconcile import UploadsReport, usage_error
from ..command import command, new_app
from ..invocation import Invocation
from ..terminal import say, say_store

app = new_app()


def _render(report: UploadsReport) -> None:
    for each in report.uploads:
        if report.removed:
            say(f"Removed {each.owner}'s upload {each.upload_id}.")
        else:
            say(f"{each.upload_id}  {each.status:<9}  {each.created_at}  {each.owner}  {each.plan_hash or ''}")
    if not report.uploads:
        say("No uploads.")
    say_store(report.store, aside=not report.removed)


@command(app, _render)
def uploads(
    cli: Invocation,
    action: Annotated[
        Literal["ls", "rm"], typer.Argument(metavar="[ls|rm]", help="List the uploads, or remove some.")
    ] = "ls",
    upload_ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="The uploads to remove.")] = None,
) -> UploadsReport:
    """Only an upload that has not been published can be removed. It then no longer counts against a quota."""
    if action == "ls":
        if upload_ids:
            raise usage_error("`uploads ls` lists every upload. To see one, run `tfp-cas validate ID`.")
        return cli.registry().uploads()
    if not upload_ids:
        raise usage_error("Name the uploads to remove. `tfp-cas uploads` lists their ids.")
    return cli.registry().remove_uploads(upload_ids)

from ...reconcile.publish.uploads import UploadsReport
from ..command import command, new_app
from ..invocation import Invocation
from ..terminal import say, say_store

app = new_app()


def _render(report: UploadsReport) -> None:
    for each in report.uploads:
        say(f"{each.upload_id}  {each.status:<9}  {each.created_at}  {each.owner}  {each.plan_hash or ''}")
    if not report.uploads:
        say("No uploads.")
    say_store(report.store, aside=True)


@command(app, _render)
def uploads(cli: Invocation) -> UploadsReport:
    return cli.registry().uploads()

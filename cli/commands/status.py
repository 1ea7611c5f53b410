from ...reconcile import StatusReport, counted
from ..command import command, new_app
from ..invocation import Invocation
from ..terminal import readable_size, say, say_fields

app = new_app()

_CAMPAIGNS_SHOWN = 20


def _render(report: StatusReport) -> None:
    say_fields(
        {
            "store": f"{report.store} (format {report.format_version}, id {report.store_id})",
            "user": f"{report.user} ({', '.join(report.abilities) or 'contributor'})",
            "problems": f"{report.problems:,}, with {counted(report.revisions, 'revision')}",
            "mechanisms": f"{report.mechanisms:,}",
            "uploads": f"{report.uploads:,}",
            "cursors": f"{report.cursors:,}",
            "operations": f"{report.operations:,}",
            "objects": f"{report.objects:,}, {readable_size(report.object_bytes)}",
            "deduplication": f"saved {readable_size(report.deduplicated_bytes)}",
            "campaigns": f"{len(report.campaigns):,}",
        }
    )
    for each in report.campaigns[:_CAMPAIGNS_SHOWN]:
        say(f"  {each.slug}  {each.status}  {each.visibility}  {each.owner}  {each.title}")
    if report.campaigns[_CAMPAIGNS_SHOWN:]:
        say("  ... --json lists them all.")


@command(app, _render)
def status(cli: Invocation) -> StatusReport:
    return cli.registry().status()

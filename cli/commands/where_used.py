from typing import Annotated

import typer

from ...reconcile import UsingRevision, WhereUsedReport, counted
from ..command import command, new_app
from ..invocation import Invocation
from ..terminal import Toned, say, say_store

app = new_app()


def _render_revision(use: UsingRevision) -> None:
    say(f"{use.slug}@{use.revision_number}  {'current' if use.current else 'earlier'}  {', '.join(use.via)}")


def _render(report: WhereUsedReport) -> None:
    for each in report.mechanisms:
        say(f"{each.id}  {each.kind}  {each.title}", Toned(f"  through {each.via}" if each.via else "", "faint"))
    for hosted, target in report.aliases.items():
        say(f"{hosted}  alias  {target or 'opaque'}")
    say(Toned(f"Used by {counted(report.revisions_total, 'revision')}, {report.current_total:,} current.", "strong"))
    say_store(report.store)


@command(app, _render)
def where_used(
    cli: Invocation,
    name: Annotated[str, typer.Argument(metavar="HASH_OR_ID", help="A sha256, or a mechanism's own or hosted id.")],
) -> WhereUsedReport:
    """Earlier revisions count, and so does use through a Skill, a protocol, a Contract or a checker."""
    report, revisions = cli.registry().iter_where_used(name)
    cli.stream("revisions", revisions, _render_revision)
    return report

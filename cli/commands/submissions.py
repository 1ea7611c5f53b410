from typing import Annotated

import typer

from ...cas.errors import usage_error
from ...reconcile.solve.reports import SubmissionsReport
from ..command import command, new_app
from ..invocation import Invocation
from ..render.submissions import standing
from ..terminal import say, say_store, tell

app = new_app()


def _render(report: SubmissionsReport) -> None:
    width = max((len(each.user) for each in report.submissions), default=0)
    for each in report.submissions:
        say(f"{each.id}  {each.created_at}  {each.slug}@{each.revision_number}  {each.user:{width}}  {standing(each)}")
    if not report.submissions:
        tell("There is no Submission to list.")
    if report.next:
        tell(f"There are more. Add --after {report.next}")
    say_store(report.store, aside=True)


@command(app, _render)
def submissions(
    cli: Invocation,
    slug: Annotated[str | None, typer.Argument(metavar="[SLUG]")] = None,
    user: Annotated[str | None, typer.Option(metavar="NAME", help="Only this user's.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="At most this many.")] = None,
    after: Annotated[str | None, typer.Option(metavar="ID", help="Go on from this Submission.")] = None,
) -> SubmissionsReport:
    """Newest first. With no SLUG, it lists those that wait for your review, oldest first."""
    if slug is not None:
        return cli.registry().submissions(slug, user=user, after=after, limit=limit)
    if user or limit or after:
        raise usage_error("--user, --limit and --after narrow one Problem's Submissions. Name its SLUG.")
    return cli.registry().awaiting_review()

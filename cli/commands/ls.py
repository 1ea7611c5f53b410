from typing import Annotated, Any

import typer

from ...reconcile import ListedProblem, ListReport
from ..command import command, new_app
from ..invocation import Invocation
from ..listing_options import After, At, InCampaign, Limit
from ..terminal import say, say_store, tell

app = new_app()


def _render_problem(problem: ListedProblem) -> None:
    say(f"{problem.slug}@{problem.revision_number}  {problem.status}  {problem.visibility}  {problem.title}")


def _render(report: ListReport) -> None:
    for problem in report.problems:
        _render_problem(problem)
    if report.next:
        tell(f"There are more. Go on with --after {report.next}")
    say_store(report.store, aside=True)


@command(app, _render)
def ls(
    cli: Invocation,
    campaign: InCampaign = None,
    status: Annotated[str | None, typer.Option(metavar="open|archived", help="Only those with this status.")] = None,
    visibility: Annotated[
        str | None, typer.Option(metavar="private|unlisted|listed", help="Only those with this visibility.")
    ] = None,
    owner: Annotated[str | None, typer.Option(metavar="USER", help="Only this user's.")] = None,
    at: At = None,
    after: After = "",
    limit: Limit = None,
) -> ListReport:
    chosen: dict[str, Any] = {"campaign": campaign, "status": status, "visibility": visibility, "owner": owner}
    if limit is not None:
        return cli.registry().ls(**chosen, at=at, after=after, limit=limit)
    cli.stream("problems", cli.registry().iter_problems(**chosen, at=at, after=after), _render_problem)
    return ListReport([])

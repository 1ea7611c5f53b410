from typing import Annotated

import typer

from ...reconcile.history.listing import ListedProblem, ListReport
from ..command import command, new_app
from ..invocation import Invocation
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
    campaign: Annotated[str | None, typer.Option(metavar="SLUG", help="Only this Campaign's.")] = None,
    after: Annotated[str, typer.Option(metavar="SLUG", help="Start after this slug.", show_default=False)] = "",
    limit: Annotated[int | None, typer.Option(metavar="N", help="Stop after this many.")] = None,
) -> ListReport:
    if limit is not None:
        return cli.registry().ls(campaign=campaign, after=after, limit=limit)
    cli.stream("problems", cli.registry().iter_problems(campaign=campaign, after=after), _render_problem)
    return ListReport([])

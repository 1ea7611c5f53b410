from typing import Annotated

import typer

from ...reconcile import FoundProblem, SearchReport
from ..command import command, new_app
from ..invocation import Invocation
from ..listing_options import After, InCampaign, Limit
from ..terminal import Toned, say, say_store, tell

app = new_app()


def _render_problem(problem: FoundProblem) -> None:
    archived = " (archived)" if problem.status == "archived" else ""
    say(Toned(f"{problem.slug}@{problem.revision_number}", "strong"), f"{archived}  {problem.title}")
    excerpt, (start, end) = problem.excerpt, problem.mark
    say(Toned(f"  {problem.field}: ", "faint"), excerpt[:start], Toned(excerpt[start:end], "changed"), excerpt[end:])


def _render(report: SearchReport) -> None:
    for problem in report.problems:
        _render_problem(problem)
    if not report.problems:
        tell("No Problem that you may list holds that text.")
    if report.next:
        tell(f"There are more. Go on with --after {report.next}")
    say_store(report.store, aside=True)


@command(app, _render)
def search(
    cli: Invocation,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A word or a phrase. It is not a pattern.")],
    campaign: InCampaign = None,
    after: After = "",
    limit: Limit = None,
) -> SearchReport:
    """It looks in slugs, titles, summaries and statements, and ignores case and line breaks."""
    return cli.registry().search(text, campaign=campaign, after=after, limit=limit)

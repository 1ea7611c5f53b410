from typing import Annotated, Literal

import typer

from ...reconcile import SubmissionReport
from ..answer_options import SubmissionId
from ..command import command, new_app
from ..invocation import Invocation
from ..render.submissions import render_submission

app = new_app()


@command(app, render_submission)
def review(
    cli: Invocation,
    submission_id: SubmissionId,
    result: Annotated[Literal["verified", "refuted", "inconclusive"], typer.Option(help="What you found.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. The solver reads this.")],
    score: Annotated[float | None, typer.Option(metavar="NUMBER", help="For a stage that gives a score.")] = None,
) -> SubmissionReport:
    """A review stage needs the reviewer ability. An external stage is for the Problem's owner or an administrator."""
    return cli.registry().review(submission_id, result, reason, score=score)

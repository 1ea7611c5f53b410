from typing import Annotated

import typer

from ...reconcile import SubmitReport
from ..answer_options import ArtifactOptions, Summary, files_by_role
from ..command import Slug, command, new_app
from ..invocation import Invocation
from ..render.submissions import render_submission

app = new_app()


def _render(report: SubmitReport) -> None:
    render_submission(report, report.quota)


@command(app, _render)
def submit(
    cli: Invocation,
    slug: Slug,
    artifact: ArtifactOptions = None,
    summary: Summary = None,
    attempt: Annotated[
        str | None, typer.Option(metavar="ID", help="One of your Attempts. By default, a new one.")
    ] = None,
) -> SubmitReport:
    """It exits with 0 once the answer is recorded, whatever its result. A refused answer costs no quota."""
    return cli.registry().submit(slug, files_by_role(artifact), summary=summary, attempt=attempt)

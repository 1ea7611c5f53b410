from pathlib import Path
from typing import Annotated

import typer

from ...reconcile import AttemptReport
from ..command import Slug, command, new_app
from ..invocation import Invocation
from ..render.submissions import render_quota
from ..terminal import Toned, readable_size, say, say_store

app = new_app()


def _render(report: AttemptReport) -> None:
    say(Toned(report.attempt_id, "strong"), f" pins {report.slug}@{report.revision_number}")
    for each in report.reference_resources:
        where = "sealed" if each.sealed else each.url or readable_size(each.size_bytes)
        say(f"  input {each.key}: {each.media_type}, {where}")
    roles = report.submission_requirements.required_artifacts if report.submission_requirements else []
    for role in roles:
        say(f"  answer {role.role}: {', '.join(role.media_types) or 'any file'}")
    if report.folder:
        say(f"Wrote what a solver gets to {report.folder}. Start with its statement.md.")
    render_quota(report.quota)
    answer = " ".join(f"--artifact {each.role}=FILE" for each in roles) or "--summary TEXT"
    say(f"To answer: tfp-cas submit {report.slug} --attempt {report.attempt_id} {answer}")
    say_store(report.store)


@command(app, _render)
def attempt(
    cli: Invocation,
    slug: Slug,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A new or empty folder for the Problem's files.")
    ] = None,
) -> AttemptReport:
    """The Attempt keeps the Problem's current revision, whatever is published later."""
    return cli.registry().attempt(slug, folder)

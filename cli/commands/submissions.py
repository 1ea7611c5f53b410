from typing import Annotated

import typer

from ...reconcile import Submission, SubmissionsReport, usage_error
from ..command import command, new_app
from ..invocation import Invocation
from ..output import reader_may_leave
from ..render.submissions import render_submission, standing
from ..terminal import readable_size, say, say_store, say_text, tell, write_file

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


def _render_answer(submission: Submission) -> None:
    if submission.summary:
        say("Summary:")
        say_text(submission.summary, "    ")
    for each in submission.artifacts:
        say(f"File {each.filename}, {readable_size(each.size_bytes)}. Add --artifact {each.role} to read it.")


@command(app, _render)
def submissions(
    cli: Invocation,
    name: Annotated[str | None, typer.Argument(metavar="[SLUG|ID]", help="A Problem, or one Submission.")] = None,
    user: Annotated[str | None, typer.Option(metavar="NAME", help="Only this user's.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="At most this many.")] = None,
    after: Annotated[str | None, typer.Option(metavar="ID", help="Go on from this Submission.")] = None,
    artifact: Annotated[
        str | None, typer.Option(metavar="ROLE", help="Write this file of the Submission to stdout.")
    ] = None,
) -> SubmissionsReport | None:
    """Newest first. With an ID it shows that one in full, and with no argument those that wait for your review."""
    # No slug has an underscore.
    submission_id = name if name and name.startswith("sub_") else None
    if artifact is not None and (submission_id is None or cli.json):
        raise usage_error("--artifact writes one Submission's file to stdout. Name its ID, and drop --json.")
    if name is not None and submission_id is None:
        return cli.registry().submissions(name, user=user, after=after, limit=limit)
    if user or limit or after:
        raise usage_error("--user, --limit and --after narrow one Problem's Submissions. Name its SLUG.")
    if submission_id is None:
        return cli.registry().awaiting_review()
    if artifact is not None:
        with cli.registry().open_artifact(submission_id, artifact) as stream, reader_may_leave():
            write_file(stream)
        return None
    report = cli.registry().submission(submission_id)
    if cli.json:
        return SubmissionsReport([report.submission])
    _render_answer(report.submission)
    render_submission(report)
    return None

from ...reconcile import SubmissionReport
from ..answer_options import SubmissionId
from ..command import command, new_app
from ..invocation import Invocation
from ..render.submissions import render_submission

app = new_app()


@command(app, render_submission)
def nominate(cli: Invocation, submission_id: SubmissionId) -> SubmissionReport:
    """Where entries are independent, only this Submission of yours counts. You can choose again until the cutoff."""
    return cli.registry().nominate(submission_id)

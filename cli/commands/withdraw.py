from ...reconcile import SubmissionReport
from ..answer_options import SubmissionId
from ..command import command, new_app
from ..invocation import Invocation
from ..render.submissions import render_submission

app = new_app()


@command(app, render_submission)
def withdraw(cli: Invocation, submission_id: SubmissionId) -> SubmissionReport:
    """It leaves the standings for good, and still counts towards the quota."""
    return cli.registry().withdraw(submission_id)

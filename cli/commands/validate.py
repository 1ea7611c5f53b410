from typing import Annotated

import typer

from ...reconcile import ValidationReport
from ..command import command, new_app
from ..invocation import Invocation
from ..plan_options import ReplaceChecker
from ..render.validation import render_validation

app = new_app()


@command(app, render_validation)
def validate(
    cli: Invocation,
    upload_id: Annotated[str, typer.Argument(metavar="UPLOAD_ID")],
    replace_checker: ReplaceChecker = False,
) -> ValidationReport:
    return cli.registry().validate(upload_id, replace_checker=replace_checker, lazy_plan=True)

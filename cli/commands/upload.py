from pathlib import Path
from typing import Annotated

import typer

from ...reconcile import ValidationReport
from ..command import command, new_app
from ..invocation import Invocation
from ..plan_options import ReplaceChecker, Select
from ..render.validation import render_validation

app = new_app()


@command(app, render_validation)
def upload(
    cli: Invocation,
    source: Annotated[Path, typer.Argument(metavar="DIR_OR_ZIP")],
    select: Select = None,
    replace_checker: ReplaceChecker = False,
) -> ValidationReport:
    """The upload keeps its own copy of the files."""
    return cli.registry(source).upload(source, select=select or None, replace_checker=replace_checker, lazy_plan=True)

from pathlib import Path
from typing import Annotated

import typer

from ...reconcile.publish.uploads import ValidationReport
from ..command import command, new_app
from ..invocation import Invocation
from ..render.validation import render_validation

app = new_app()


@command(app, render_validation)
def upload(cli: Invocation, source: Annotated[Path, typer.Argument(metavar="DIR_OR_ZIP")]) -> ValidationReport:
    """The upload keeps its own copy of the files."""
    return cli.registry(source).upload(source)

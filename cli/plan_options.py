"""The options of every command that plans a publication."""

from typing import Annotated

import typer

Select = Annotated[
    list[str] | None,
    typer.Option(metavar="GLOB", help="Take only the Problems whose slugs match. You can give this several times."),
]
ReplaceChecker = Annotated[
    bool,
    typer.Option("--replace-checker", help="Also replace the checker of other Problems that have the same Contract."),
]

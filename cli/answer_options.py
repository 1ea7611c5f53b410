"""The options that give an answer, for `verify` and `submit`."""

import os
from typing import Annotated

import typer

from ..reconcile import quoted, usage_error

ArtifactOptions = Annotated[
    list[str] | None,
    typer.Option("--artifact", metavar="ROLE=FILE", help="A file of the answer. Repeat it for each role."),
]
Summary = Annotated[str | None, typer.Option(metavar="TEXT", help="The answer's summary text.")]
SubmissionId = Annotated[str, typer.Argument(metavar="ID", help="A Submission's id.")]


def files_by_role(options: list[str] | None) -> dict[str, str]:
    files: dict[str, str] = {}
    for given in options or ():
        role, _, file = given.partition("=")
        if not file or role in files:
            raise usage_error(f"{quoted(given)} does not give a role its one file. Write --artifact ROLE=FILE.")
        # Not every shell expands a ~ that follows an =.
        files[role] = os.path.expanduser(file)
    return files

from pathlib import Path
from typing import Annotated

import typer

from ...reconcile import AliasReport
from ..command import command, new_app
from ..invocation import Invocation
from ..terminal import Toned, say, say_store

app = new_app()


def _render(report: AliasReport) -> None:
    meaning = f"stands for {report.target} ({report.title})" if report.target else "is opaque: its content is unknown"
    say(Toned(report.id, "strong"), f" {meaning}.", "" if report.changed else " Nothing changed.")
    say_store(report.store)


@command(app, _render)
def alias(
    cli: Invocation,
    hosted_id: Annotated[str, typer.Argument(metavar="ID", help="A hosted skv_, rpt_ or vct_ id.")],
    path: Annotated[
        Path | None, typer.Argument(metavar="[PATH]", help="The Skill, protocol or Contract, or its folder.")
    ] = None,
    opaque: Annotated[bool, typer.Option("--opaque", help="Admit the id without its content.")] = False,
) -> AliasReport:
    """Packages can then pin the id. An alias in use cannot be repointed."""
    return cli.registry(path).alias(hosted_id, path, opaque=opaque)

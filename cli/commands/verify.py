import os
from pathlib import Path
from typing import Annotated

import typer

from ...cas.errors import usage_error
from ...reconcile.model.findings import quoted
from ...reconcile.model.run_result import summary_of
from ...reconcile.verify.verifying import VerifyReport
from ..command import IncludeSealed, command, new_app
from ..invocation import Invocation
from ..render.evidence import render_evidence
from ..render.findings import render_findings
from ..terminal import Tone, Toned, say, say_store

app = new_app()

_TONES: dict[str, Tone] = {"verified": "added", "refuted": "removed", "error": "removed", "not_reached": "faint"}


def _render(report: VerifyReport) -> None:
    for stage in report.stages if report.result else ():
        result = summary_of(stage.result.replace("_", " "), stage.score)
        say(Toned(stage.stage_key, "strong"), f" ({stage.kind}): ", Toned(result, _TONES.get(stage.result, "changed")))
        render_evidence(stage.reason, stage.evidence, stage.detail)
        if stage.withheld:
            say(
                Toned(
                    "    It saw sealed bytes, so its evidence and output are withheld. --include-sealed shows them.",
                    "faint",
                )
            )
    render_findings(report.errors, report.notes)
    if report.result == "verified":
        name = f"{report.slug}@{report.revision_number}" if report.revision_number else report.slug
        say(Toned(f"{name}: {summary_of(report.result, report.score)}", "added"))
    say_store(report.store)


@command(app, _render)
def verify(
    cli: Invocation,
    target: Annotated[
        str, typer.Argument(metavar="DIR|SLUG[@N]", help="A package's folder, or else a published Problem or revision.")
    ],
    artifact: Annotated[
        list[str] | None, typer.Option(metavar="ROLE=FILE", help="A file of the answer. Repeat it for each role.")
    ] = None,
    summary: Annotated[str | None, typer.Option(metavar="TEXT", help="The answer's summary text.")] = None,
    problem: Annotated[str | None, typer.Option(metavar="SLUG", help="Which of a Campaign's Problems.")] = None,
    include_sealed: IncludeSealed = False,
) -> VerifyReport:
    """It exits with 0 only if every stage verifies the answer."""
    artifacts: dict[str, str] = {}
    for given in artifact or ():
        role, _, file = given.partition("=")
        if not file or role in artifacts:
            raise usage_error(f"{quoted(given)} does not give a role its one file. Write --artifact ROLE=FILE.")
        # Not every shell expands a ~ that follows an =.
        artifacts[role] = os.path.expanduser(file)
    target = os.path.expanduser(target)
    registry = cli.registry(Path(target))
    return registry.verify(target, artifacts, summary=summary, problem=problem, include_sealed=include_sealed)

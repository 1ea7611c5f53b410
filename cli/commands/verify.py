import os
from pathlib import Path
from typing import Annotated

import typer

from ...reconcile import VerifyReport, summary_of
from ..answer_options import ArtifactOptions, Summary, files_by_role
from ..command import IncludeSealed, command, new_app
from ..invocation import Invocation
from ..render.evidence import render_evidence, render_stage
from ..render.findings import render_findings
from ..terminal import Toned, say, say_store

app = new_app()


def _render(report: VerifyReport) -> None:
    for stage in report.stages if report.result else ():
        render_stage(stage.stage_key, stage.kind, stage.result, stage.score)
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
    artifact: ArtifactOptions = None,
    summary: Summary = None,
    problem: Annotated[str | None, typer.Option(metavar="SLUG", help="Which of a Campaign's Problems.")] = None,
    include_sealed: IncludeSealed = False,
) -> VerifyReport:
    """It exits with 0 only if every stage verifies the answer."""
    artifacts = files_by_role(artifact)
    target = os.path.expanduser(target)
    registry = cli.registry(Path(target))
    return registry.verify(target, artifacts, summary=summary, problem=problem, include_sealed=include_sealed)

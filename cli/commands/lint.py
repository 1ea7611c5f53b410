from typing import Annotated

import typer

from ...reconcile import LintReport, counted
from ..command import Package, command, new_app
from ..invocation import Invocation
from ..render.findings import render_findings
from ..terminal import Toned, say

app = new_app()


def _render(report: LintReport) -> None:
    for file in report.fixed:
        say(f"Fixed {file}")
    render_findings(report.errors, report.notes)
    if plan := report.plan:
        parts = {
            "Problem": plan.problems,
            "Skill": plan.skills,
            "protocol": plan.review_protocols,
            "Contract": plan.verifier_contracts,
            "Implementation": plan.verifier_implementations,
        }
        listed = [counted(len(found), noun) for noun, found in parts.items() if found or noun == "Problem"]
        say(Toned("No errors. ", "added"), f"The plan has {', '.join(listed)}.")
        say(f"Plan hash: {report.plan_hash}")


@command(app, _render)
def lint(
    cli: Invocation,
    folder: Package,
    fix: Annotated[bool, typer.Option("--fix", help="Record each fixture file's hash and size.")] = False,
) -> LintReport:
    return cli.registry(folder).lint(folder, fix=fix, lazy_plan=True)

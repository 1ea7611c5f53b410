from typing import Annotated

import typer

from ...reconcile.explain.diffing import DiffReport
from ..command import Package, command, new_app
from ..invocation import Invocation
from ..output import EXIT_CHANGES
from ..render.findings import render_findings
from ..render.reconciliation import render_reconciliation
from ..terminal import Toned, say

app = new_app()


def _render(report: DiffReport) -> None:
    render_findings(report.errors, report.notes)
    if report.reconciliation:
        render_reconciliation(report.reconciliation)
        say(Toned(f"Store: {report.store or 'none found, so this compares with an empty one'}", "faint"))


@command(app, _render)
def diff(
    cli: Invocation,
    folder: Package,
    exit_code: Annotated[bool, typer.Option("--exit-code", help="Exit with 3 if anything would change.")] = False,
) -> DiffReport:
    report = cli.registry_at(cli.find_store(folder)).diff(folder)
    if exit_code and report.reconciliation and report.reconciliation.has_changes:
        cli.exit_code = EXIT_CHANGES
    return report

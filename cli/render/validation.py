"""What validating an upload found."""

from ...reconcile import ValidationReport
from ..terminal import say, say_store
from .conformance import render_conformance
from .findings import render_findings
from .reconciliation import render_reconciliation


def render_validation(report: ValidationReport) -> None:
    render_findings(report.errors, report.notes)
    render_conformance(report.conformance, report.images)
    if report.reconciliation:
        render_reconciliation(report.reconciliation)
    if report.valid:
        say(f"Upload {report.upload_id} is valid. To publish it:")
        say(f"  tfp-cas apply {report.upload_id} --plan-hash {report.plan_hash}")
    elif report.upload_id:
        say(f"Upload {report.upload_id} is saved, but cannot be published as things stand.")
    say_store(report.store)

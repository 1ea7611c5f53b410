"""`diff`: reconcile, and publish nothing."""

from ..findings import Finding
from ..package.file_tree import Source
from ..reports import Report
from ..review.preparation import prepare
from ..review.reconciliation import Reconciliation
from ..review.review import Review
from ..state.session import Session


class DiffReport(Report):
    errors: list[Finding]
    notes: list[Finding]
    plan_hash: str | None = None
    reconciliation: Reconciliation | None = None


def diff(session: Session, source: Source) -> DiffReport:
    prepared = prepare(session, source, save_cache=True)
    package = prepared.package
    if refusal := prepared.refusal():
        report = DiffReport(prepared.errors, package.notes)
        report.fail(refusal)
        return report
    review = Review(session, package)
    report = DiffReport(review.errors, review.notes, package.plan_hash, review.reconciliation)
    report.fail(review.refusal())
    return report

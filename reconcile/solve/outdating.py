"""Tell the author of a new checker that answers were recorded under the one that it replaces."""

from ..explain.report import DiffReport
from ..model.findings import Finding, counted
from ..state.access import revisions_of
from ..state.implementations import contract_of
from ..state.session import Session


def with_rejudge_note(session: Session, report: DiffReport) -> DiffReport:
    if not (report.ok and report.reconciliation and (changes := report.reconciliation.checker_changes)):
        return report
    replaced = {(each.contract_id, each.owner) for each in changes}
    counts, caller = session.tables.submission_counts.scan(), session.caller()
    slugs = sorted(
        slug
        for slug, latest in session.tables.problems.get_many([ref.name for ref in counts]).items()
        if caller.manages(owner := latest.value.owner)
        and any((contract_of(ref.value.revision.task), owner) in replaced for ref in revisions_of(session, latest))
    )
    if slugs:
        subject = slugs[0] if len(slugs) == 1 else counted(len(slugs), "Problem")
        message = (
            f"This replaces a checker of {subject}, where answers are recorded. "
            "To see which results it would change, run this diff with --rejudge."
        )
        if session.is_served and not session.runs_checkers:
            message += " Without --run-checkers, a server does that only for builtin checkers."
        report.notes = [*report.notes, Finding(changes[0].file or slugs[0], "", "answers_recorded", message)]
    return report

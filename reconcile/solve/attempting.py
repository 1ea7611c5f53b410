"""`attempt`: pin a Problem's current revision, and hand over what a solver gets."""

from contextlib import nullcontext
from pathlib import Path

from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ..model.findings import quoted
from ..model.solving_records import Attempt
from ..state.lookup import find_revision
from ..state.quotas import RECORD_BYTES, add_charge
from ..state.session import Session
from .admission import quota_of
from .handout import handout_in, mechanism_files, reference_resources
from .reports import AttemptReport
from .revisions import PinnedRevision, find_latest
from .storing import new_id


def start_attempt(session: Session, slug: str, folder: Path | None) -> AttemptReport:
    revision = revision_to_answer(session, slug, None)
    contract, task = revision.contract, revision.task
    report = AttemptReport(
        attempt_id=new_id("att"),
        slug=slug,
        title=revision.ref.value.title,
        problem_revision_id=revision.revision.id,
        revision_number=revision.revision.number,
        statement_md=session.store.objects.read(task.statement).decode(),
        benchmark=task.benchmark,
        sealing=task.sealing,
        submission_requirements=contract.submission_requirements if contract else None,
        reference_resources=reference_resources(session, revision),
        mechanism_files=mechanism_files(session, revision),
        quota=quota_of(session, revision, session.clock().now),
    )
    with handout_in(session, folder, report) if folder else nullcontext(), session.transaction("attempt") as operation:
        # It may have been archived or hidden while its files were being written.
        revision_to_answer(session, slug, None)
        record_attempt(session, operation, report.attempt_id, revision)
        operation.details.update(slug=slug, attempt_id=report.attempt_id)
    report.folder = str(folder).encode(errors="backslashreplace").decode() if folder else None
    return report


def revision_to_answer(session: Session, slug: str, attempt_id: str | None) -> PinnedRevision:
    """The revision that one of the caller's Attempts pins or, with none, that a new Attempt would."""
    ref = find_latest(session, slug)
    if attempt_id is not None:
        attempt = session.tables.attempts.value(attempt_id) if attempt_id.isascii() else None
        if attempt is None or (attempt.user, attempt.slug) != (session.user, slug):
            message = f"You have no Attempt {quoted(attempt_id)} at {slug}. `tfp-cas attempt {slug}` starts one."
            raise TfpCasError("not_found", message)
        _, ref = find_revision(session, f"{slug}@{attempt.revision_number}")
    elif ref.value.status == "archived":
        message = f"{slug} is archived, so it takes no new Attempt. One that you started earlier can still submit."
        raise TfpCasError("submissions_closed", message)
    return PinnedRevision(session, session.caller(), ref)


def record_attempt(session: Session, operation: Operation, name: str, revision: PinnedRevision) -> str:
    attempt = Attempt(session.user, revision.slug, revision.revision.number, operation.at)
    add_charge(session, operation, "attempts", RECORD_BYTES)
    session.tables.attempts.set(operation, name, None, attempt)
    return name

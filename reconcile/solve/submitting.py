"""`submit`: record an answer, and run the stages that may run now."""

from collections.abc import Mapping
from contextlib import suppress

from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ...cas.refs import Swap
from ..checkers.stage_inputs import from_store
from ..checkers.stages import Answer
from ..model.answers import ArtifactId, ArtifactSource
from ..model.solving_records import Artifact, SubmissionRecord
from ..state.quotas import RECORD_BYTES, add_charge, require_room
from ..state.session import Session
from .admission import quota_of, require_before_cutoff, take_quota
from .artifacts import keep_uploaded, read_answer, require_acceptable
from .attempting import record_attempt, revision_to_answer
from .judging import continued
from .queue import first_lease, judge_now, judge_queued
from .reports import SubmitReport
from .revisions import Revisions
from .storing import Change, load, new_id, save
from .viewing import shown


def submit(
    session: Session, slug: str, artifacts: Mapping[str, ArtifactSource], summary: str | None, attempt_id: str | None
) -> SubmitReport:
    answer = read_answer(session, artifacts, summary)
    # The answer is fixed once it is hashed. A wait for the writers' lock must not carry it past the cutoff.
    received, name = session.clock(), new_id("sub")
    revision = revision_to_answer(session, slug, attempt_id)
    require_before_cutoff(revision, received.now, "submit")
    require_acceptable(revision.contract, answer)
    # A file that was uploaded beforehand is in the store, and was charged then.
    new = {
        each.blob.address: each
        for role, each in answer.artifacts.items()
        if not isinstance(artifacts[role], ArtifactId)
    }
    size = RECORD_BYTES + sum(each.blob.size for each in new.values()) + len((summary or "").encode())
    require_room(session, size)
    if quota_of(session, revision, received.now).remaining != 0:
        session.store.objects.write_ahead(
            [each.blob for each in new.values()], lambda blob: new[blob.address].open(blob)
        )
    with session.transaction("submit") as operation:
        # The Problem may have been revised, archived or hidden meanwhile.
        revision = revision_to_answer(session, slug, attempt_id)
        require_before_cutoff(revision, received.now, "submit")
        require_acceptable(revision.contract, answer)
        inputs = from_store(session, revision.ref) if revision.contract else None
        quota = take_quota(session, operation, revision, received.now)
        keep_uploaded(session, operation, artifacts)
        add_charge(session, operation, "artifacts", size)
        count = session.tables.submission_counts.get(slug)
        submission = SubmissionRecord(
            user=session.user,
            slug=slug,
            revision_number=revision.revision.number,
            attempt_id=attempt_id or record_attempt(session, operation, new_id("att"), revision),
            number=count.value if count else 0,
            created_at=received.stamp,
            artifacts=_store_files(session, operation, name, answer),
            runs=[continued(revision.stages, [], [])],
            summary=answer.summary,
        )
        session.tables.submission_counts.set(operation, slug, count, submission.number + 1)
        change = Change(name, None, submission, revision, first_lease(session, inputs))
        save(session, operation, [change])
        operation.details.update(slug=slug, submission_id=name)
    waiting = judge_now(session, change, inputs)
    if not waiting and not session.is_served:
        # With no server there is no runner, so this takes up what a crash or a failing checker left in the queue.
        with suppress(TfpCasError, OSError):
            judge_queued(session, slug, authors_code=True)
    with session.store.reading():
        [recorded] = shown(session, Revisions(session), [load(session, [name])[name]])
    return SubmitReport(recorded, waiting, quota=quota)


def _store_files(session: Session, operation: Operation, name: str, answer: Answer) -> dict[str, Artifact]:
    files = {each.blob.address: each for each in answer.artifacts.values()}
    session.store.objects.put([each.blob for each in files.values()], lambda blob: files[blob.address].open(blob))
    submitted = session.tables.submitted
    submitted.swap(
        operation, [Swap(each, None, name) for each in sorted(files.keys() - submitted.get_many(files).keys())]
    )
    return {role: Artifact(each.filename, each.blob.address, each.blob.size) for role, each in answer.artifacts.items()}

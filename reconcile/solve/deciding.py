"""What people decide about a Submission: `withdraw`, `nominate` and `review`."""

from math import isfinite
from typing import Literal, get_args

from msgspec.structs import replace

from ...cas.errors import TfpCasError, usage_error
from ..checkers.stage_inputs import from_store
from ..model.findings import quoted, suggestion
from ..model.reasons import checked_reason
from ..model.solving_records import Entrant, StageRecord, SubmissionRecord
from ..package.contract_document import Stage
from ..state.session import Session
from .admission import require_before_cutoff
from .judging import continued
from .queue import first_lease, judge_now
from .reports import SubmissionReport
from .revisions import PinnedRevision, Revisions, require_manager
from .storing import Change, load, save
from .viewing import find_submission, show_submission, shown

Decision = Literal["verified", "refuted", "inconclusive"]
# A review may go through a whole answer, so it gets more room than other reasons.
_REVIEW_MAX_LENGTH = 20_000


def withdraw(session: Session, name: str) -> SubmissionReport:
    with session.transaction("withdraw") as operation:
        revisions = Revisions(session)
        ref = find_submission(session, revisions, name)
        if not session.caller().manages(ref.value.user):
            raise TfpCasError("forbidden", f"Only {ref.value.user}, or an administrator, may withdraw {name}.")
        if not ref.value.withdrawn:
            save(session, operation, [Change(name, ref, replace(ref.value, withdrawn=True), revisions.of(ref.value))])
            operation.details.update(slug=ref.value.slug, submission_id=name)
    return show_submission(session, name)


def nominate(session: Session, name: str) -> SubmissionReport:
    now = session.clock().now
    with session.transaction("nominate") as operation:
        revisions = Revisions(session)
        submission = find_submission(session, revisions, name).value
        revision = revisions.of(submission)
        if submission.user != session.user:
            raise TfpCasError("forbidden", f"Only {submission.user} may nominate {name}.")
        if not revision.rules.is_independent:
            raise usage_error(f"{submission.slug} takes no nomination: each user's best verified answer counts.")
        require_before_cutoff(revision, now, "choose a final entry")
        if submission.withdrawn:
            raise TfpCasError("conflict", f"{name} was withdrawn. Nominate another Submission.")
        ref = session.tables.entrants.get(key := revision.entrant_name(session.user))
        if (entrant := ref.value if ref else Entrant()).nominated != name:
            session.tables.entrants.set(operation, key, ref, replace(entrant, nominated=name))
            operation.details.update(slug=submission.slug, submission_id=name)
    return show_submission(session, name)


def review(session: Session, name: str, result: Decision, reason: str, score: float | None) -> SubmissionReport:
    if result not in get_args(Decision):
        raise usage_error(f"{quoted(result)} is not a review's result. {suggestion(result, get_args(Decision))}")
    checked_reason(reason, "A review", _REVIEW_MAX_LENGTH)
    with session.transaction("review") as operation:
        revisions = Revisions(session)
        ref = find_submission(session, revisions, name)
        submission, revision = ref.value, revisions.of(ref.value)
        stage = _stage_to_decide(name, submission, revision)
        _check_score(stage, result, score)
        found = [*submission.runs[-1].stages, StageRecord(result, score, reason, decided_by=session.user)]
        runs = [*submission.runs[:-1], continued(revision.stages, found, submission.runs)]
        inputs = from_store(session, revision.ref)
        change = Change(name, ref, replace(submission, runs=runs), revision, first_lease(session, inputs))
        save(session, operation, [change])
        operation.details.update(slug=submission.slug, submission_id=name, stage_key=stage.key)
    waiting = judge_now(session, change, inputs)
    return SubmissionReport(shown(session, revisions, [load(session, [name])[name]])[0], waiting)


def _stage_to_decide(name: str, submission: SubmissionRecord, revision: PinnedRevision) -> Stage:
    # This comes first, so that the refusal is the same whatever a protected stage found.
    if revision.awaits_release(submission):
        until = f"until scores are released, at {revision.rules.scores_release_at}"
        raise TfpCasError("conflict", f"{name} has reached a protected stage, so nobody can review it {until}.")
    stage = revision.waiting_stage(submission)
    if stage is None or stage.kind == "sandbox":
        raise TfpCasError("conflict", f"{name} is not waiting for a review. One review decides a stage.")
    if revision.may_decide(submission):
        return stage
    if stage.kind == "external":
        require_manager(revision, f"record the result of the external stage {stage.key!r}")
    if (caller := revision.rules.caller).name == submission.user:
        raise TfpCasError("forbidden", f"{name} is your own Submission. Another reviewer must decide it.")
    raise caller.lacks("reviewer", "review")


def _check_score(stage: Stage, result: Decision, score: float | None) -> None:
    needs_score = stage.result_kind == "score" and result == "verified"
    if needs_score and (score is None or not isfinite(score)):
        raise usage_error(f"Stage {stage.key!r} gives a score. Add --score with a finite number.")
    if score is not None and not needs_score:
        raise usage_error("Only a verified result of a score stage has a score. Drop --score.")

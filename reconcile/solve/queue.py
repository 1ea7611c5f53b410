"""The Submissions that wait for a checker.

A process takes a lease, runs the checkers with no lock held, and then records what they found. If it dies, its lease
runs out and any other process takes over. Only the first to finish is recorded, so no answer is judged twice.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ...cas.refs import Ref, Swap
from ..checkers.stage_inputs import StageInputs, from_store
from ..model.clock import format_time
from ..model.solving_records import JudgingRun, Lease, SubmissionRecord
from ..state.access import Access
from ..state.session import Session
from .judging import Judge
from .reports import JudgedReport
from .revisions import PinnedRevision, Revisions
from .storing import Change, load, save
from .viewing import is_held

_COMMAND = "judge"
_LEASE_MARGIN_SECONDS, _LEASE_MAX_SECONDS = 60, 3600
# A runner takes so many answers of one revision at a time, and then lets the other revisions have their turn.
_TAKEN_TOGETHER = 8
_FOR_THE_RUNNER = "The server runs its checker in the background. `tfp-cas submissions` shows the result."
_NO_RUNNER = "Its checker is its author's code, which a server runs only with --run-checkers."


def lease_for(session: Session, inputs: StageInputs, answers: int = 1) -> Lease:
    """Long enough for every stage to reach its time limit, so that it need never be renewed."""
    limits = sum(each.implementation.limits.timeout_seconds for each in inputs.checkers.values())
    seconds = min(_LEASE_MARGIN_SECONDS + limits * answers, _LEASE_MAX_SECONDS)
    return Lease(format_time(session.clock().real + timedelta(seconds=seconds)))


def judges_at_once(session: Session, inputs: StageInputs) -> bool:
    """A server answers a call without running an author's code. That is left to its runner."""
    return not (session.is_served and inputs.runs_authors_code)


def first_lease(session: Session, inputs: StageInputs | None) -> Lease:
    """The lease to save a Submission with, before calling `judge_now`."""
    return lease_for(session, inputs) if inputs and judges_at_once(session, inputs) else Lease()


def judge_now(session: Session, change: Change, inputs: StageInputs | None) -> str | None:
    """Run the checkers that a Submission just saved waits for. If it must stay queued, say why."""
    stage = change.revision.waiting_stage(change.after)
    if inputs is None or stage is None or stage.kind != "sandbox":
        return None
    if not judges_at_once(session, inputs):
        return _FOR_THE_RUNNER if session.runs_checkers else _NO_RUNNER
    # Even when a manager's decision starts them, a solver's withheld stages must not be recorded as soon as they end.
    is_managers_own = change.revision.rules.is_manager and change.after.user == session.user
    stop_at = None if is_managers_own else _left_for_later(session, change.revision)
    try:
        with Judge(session, inputs) as judge:
            if (obstacle := judge.obstacle()) is None:
                runs = judge.advance([change.after], stop_at)
                record_runs(session, change.revision, {change.id: change.after}, runs)
                return None
    except (TfpCasError, OSError) as error:
        # The answer is recorded and has cost quota, so the command must not look as if it had failed.
        obstacle = error.message if isinstance(error, TfpCasError) else f"The checker could not be run: {error}"
        if session.is_served:
            obstacle = "The server could not run the checker just now."
    except KeyboardInterrupt:
        _release(session, [change.id])
        raise
    _release(session, [change.id])
    return obstacle


def _left_for_later(session: Session, revision: PinnedRevision) -> int | None:
    """The number of the first stage that is left to `withheld_stages`, if any is."""
    return revision.first_protected if session.is_served and revision.rules.scores_release_at else None


def is_at_withheld_stage(session: Session, revision: PinnedRevision, submission: SubmissionRecord) -> bool:
    """Whether a queued answer is left to `withheld_stages`. A rejudge is, since its run is recorded all at once."""
    first = _left_for_later(session, revision)
    return first is not None and (len(submission.runs) > 1 or len(submission.runs[0].stages) >= first)


def run_queued(session: Session, authors_code: bool) -> JudgedReport:
    Access(session).require_whole_store("judge every user's queued answers")
    return JudgedReport(judge_queued(session, authors_code=authors_code))


def judge_queued(session: Session, slug: str | None = None, *, authors_code: bool) -> list[str]:
    """Judge the queued answers, or one Problem's. What this machine cannot run is raised once the rest is done."""

    def is_wanted(revision: PinnedRevision, submission: SubmissionRecord) -> bool:
        return slug in (None, submission.slug) and not is_at_withheld_stage(session, revision, submission)

    waiting = waiting_answers(session, is_wanted)
    judged, errors = [], []
    while waiting:
        for revision, names in list(waiting.items()):
            taken = None
            try:
                taken = _take_turn(session, revision, names[:_TAKEN_TOGETHER], authors_code)
            except TfpCasError as error:
                errors.append(error)
            judged += taken or []
            del names[:_TAKEN_TOGETHER]
            if taken is None or not names:
                del waiting[revision]
    if errors:
        raise errors[0]
    return judged


def _take_turn(session: Session, revision: PinnedRevision, names: list[str], authors_code: bool) -> list[str] | None:
    """The ids that were judged, or None if this revision's checkers may not run."""
    with judge_of(session, revision, authors_code) as judge:
        if judge is None:
            return None
        taken = take_leases(session, judge.inputs, names)
        runs = judge.advance(list(taken.values()), _left_for_later(session, revision))
        return record_runs(session, revision, taken, runs)


def waiting_answers(
    session: Session, is_wanted: Callable[[PinnedRevision, SubmissionRecord], bool]
) -> dict[PinnedRevision, list[str]]:
    """The ids of the queued answers that no process holds, longest waiting first."""
    free = [ref.name for ref in session.tables.queued.scan() if not is_held(session, ref.value)]
    revisions, waiting = Revisions(session), dict[PinnedRevision, list[str]]()
    for ref in sorted(load(session, free).values(), key=lambda ref: ref.version):
        if is_wanted(revision := revisions.of(ref.value), ref.value):
            waiting.setdefault(revision, []).append(ref.name)
    return waiting


@contextmanager
def judge_of(
    session: Session, revision: PinnedRevision, authors_code: bool, *, share_processes: bool = True
) -> Iterator[Judge | None]:
    """None if this revision's checkers may not run."""
    inputs = from_store(session, revision.ref)
    with Judge(session, inputs, share_processes=share_processes) as judge:
        yield None if (inputs.runs_authors_code and not authors_code) or judge.obstacle() else judge


def take_leases(session: Session, inputs: StageInputs, names: list[str]) -> dict[str, SubmissionRecord]:
    """Those of these answers that are still queued, and that no other process has taken."""
    with session.transaction(_COMMAND) as operation:
        queued = session.tables.queued
        free = {name: ref for name, ref in queued.get_many(names).items() if not is_held(session, ref.value)}
        lease = lease_for(session, inputs, len(free))
        queued.swap(operation, [Swap(name, ref, lease) for name, ref in free.items()])
        return {name: ref.value for name, ref in load(session, free).items()}


def record_runs(
    session: Session, revision: PinnedRevision, taken: dict[str, SubmissionRecord], runs: Sequence[JudgingRun]
) -> list[str]:
    """Gives the ids of those whose runs were recorded, which are those that nobody has judged meanwhile."""

    def with_run(ref: Ref[SubmissionRecord], run: JudgingRun) -> Change:
        return Change(ref.name, ref, replace(ref.value, runs=[*ref.value.runs[:-1], run]), revision, Lease())

    with session.transaction(_COMMAND) as operation:
        current = load(session, taken)
        changes = [
            with_run(current[name], run)
            for (name, before), run in zip(taken.items(), runs, strict=True)
            if current[name].value.runs == before.runs
        ]
        save(session, operation, changes)
    return [each.id for each in changes]


def _release(session: Session, names: list[str]) -> None:
    # If this fails too, the lease runs out by itself.
    with suppress(TfpCasError, OSError), session.transaction(_COMMAND) as operation:
        queued = session.tables.queued
        queued.swap(operation, [Swap(name, ref, Lease()) for name, ref in queued.get_many(names).items()])

"""`rejudge`: run a Problem's recorded answers through the checkers that judge it today."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from threading import Lock

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ..checkers.stage_inputs import StageInputs, from_store
from ..model.rejudging import ChangedResult, RecordHolder, RejudgeEffect, Verdict
from ..model.solving_records import JudgingRun, Lease, Outcome, SubmissionRecord, outcome_of
from ..state.session import Session
from .judging import Judge, continued
from .queue import judge_queued, judges_at_once
from .ranking import Standings
from .reports import RejudgeReport
from .revisions import PinnedRevision, Revisions, find_latest, require_manager
from .standings import entries_among, minimizes
from .storing import Change, load, outcomes_of, save

_PREVIEWING = Lock()


class Rejudging:
    """One Problem's recorded answers, and their new runs as these are made. Withdrawn and queued ones are left out."""

    def __init__(self, session: Session, revisions: Revisions, slug: str) -> None:
        self._session, self._revisions = session, revisions
        self.current = next(iter(revisions.all_of(slug).values()))
        self.by_revision: dict[PinnedRevision, list[Ref[SubmissionRecord]]] = {}
        # By id, each answer that was judged again, as it was and as it is with its new run.
        self.judged: dict[str, tuple[SubmissionRecord, SubmissionRecord]] = {}
        with session.store.reading():
            self._outcomes = outcomes_of(session, slug)
            refs = load(session, [each.submission_id for each in self._outcomes if not each.withdrawn])
        for ref in sorted(refs.values(), key=lambda ref: ref.value.number):
            revision = revisions.of(ref.value)
            stage = revision.waiting_stage(ref.value)
            if stage is None or stage.kind != "sandbox":
                self.by_revision.setdefault(revision, []).append(ref)

    def judge(self, refs: Sequence[Ref[SubmissionRecord]], inputs: StageInputs, *, keep_reviews: bool = True) -> None:
        stages = inputs.contract.stages
        earlier = [ref.value.runs if keep_reviews else [] for ref in refs]
        begun = [
            replace(ref.value, runs=[*runs, continued(stages, [], runs)])
            for ref, runs in zip(refs, earlier, strict=True)
        ]
        with _turn_to_run(self._session, inputs), Judge(self._session, inputs) as judge:
            if obstacle := judge.obstacle():
                raise TfpCasError("check_failed", f"The answers to {self.current.slug} were not judged. {obstacle}")
            for ref, run in zip(refs, judge.advance(begun), strict=True):
                self.add(ref, run, keep_reviews=keep_reviews)

    def add(self, ref: Ref[SubmissionRecord], run: JudgingRun, *, keep_reviews: bool = True) -> None:
        self.judged[ref.name] = ref.value, replace(ref.value, runs=[*ref.value.runs, run] if keep_reviews else [run])

    def changed(self) -> list[ChangedResult]:
        pairs = sorted(self.judged.items(), key=lambda each: each[1][0].number)
        results = (ChangedResult(name, old.slug, old.user, _verdict(old), _verdict(new)) for name, (old, new) in pairs)
        return [each for each in results if each.before != each.after]

    def effect(self, *, minimizes_after: bool | None = None) -> RejudgeEffect:
        new = {name: outcome_of(name, after) for name, (_, after) in self.judged.items()}
        after = [new.get(each.submission_id, each) for each in self._outcomes]
        before = minimizes(self.current)
        return RejudgeEffect(
            self.current.slug,
            len(self.judged),
            self._holder(self._outcomes, before),
            self._holder(after, before if minimizes_after is None else minimizes_after),
        )

    def _holder(self, outcomes: list[Outcome], lowest_wins: bool) -> RecordHolder | None:
        counted = entries_among(self._session, self._revisions, self.current, outcomes)
        records = Standings(counted, minimizes=lowest_wins).records
        return RecordHolder(records[-1].user, records[-1].score, records[-1].submission_id) if records else None


def rejudge(session: Session, slug: str, dry_run: bool) -> RejudgeReport:
    revisions = Revisions(session)
    require_manager(revisions.pinned(find_latest(session, slug)), "judge its answers again")
    just_judged = set() if dry_run else set(judge_queued(session, slug, authors_code=not session.is_served))
    rejudging, queued = Rejudging(session, revisions, slug), dict[str, tuple[SubmissionRecord, SubmissionRecord]]()
    for revision, recorded in rejudging.by_revision.items():
        refs = [ref for ref in recorded if ref.name not in just_judged]
        if revision.contract is None or not refs:
            continue
        inputs = from_store(session, revision.ref)
        if not dry_run and not judges_at_once(session, inputs):
            queued |= {ref.name: _with_new_run(ref.value, revision) for ref in refs}
        else:
            rejudging.judge(refs, inputs)
    report = RejudgeReport(dry_run, rejudging.changed(), rejudging.effect(), len(queued), len(just_judged))
    if not dry_run:
        _record(session, revisions, slug, rejudging.judged | queued)
    return report


def _turn_to_run(session: Session, inputs: StageInputs) -> AbstractContextManager[object]:
    """A server runs authors' code for one caller at a time, since each such call may use every core."""
    if judges_at_once(session, inputs):
        return nullcontext()
    if not session.runs_checkers:
        cure = "Its operator can start it with --run-checkers, or try this on a fork of the store."
        raise TfpCasError("forbidden", f"This server runs no scripts or images. {cure}")
    return _PREVIEWING


def _with_new_run(submission: SubmissionRecord, revision: PinnedRevision) -> tuple[SubmissionRecord, SubmissionRecord]:
    return submission, replace(submission, runs=[*submission.runs, continued(revision.stages, [], submission.runs)])


def _record(
    session: Session, revisions: Revisions, slug: str, judged: Mapping[str, tuple[SubmissionRecord, SubmissionRecord]]
) -> None:
    """In one transaction, so that the standings never mix the old results with the new."""
    with session.transaction("rejudge") as operation:
        current, changes = load(session, judged), []
        for name, (before, after) in judged.items():
            ref = current[name]
            if ref.value.runs != before.runs:
                message = f"{name} was reviewed or judged in the meantime, so nothing was recorded. Run it again."
                raise TfpCasError("stale_server_state", message)
            changes.append(Change(name, ref, replace(ref.value, runs=after.runs), revisions.of(after), Lease()))
        save(session, operation, changes)
        # How many results changed is left out, since scores may be withheld from some who read the log.
        operation.details.update(slug=slug, answers=len(changes))


def _verdict(submission: SubmissionRecord) -> Verdict:
    return Verdict(submission.counted_run.result, submission.counted_run.score)

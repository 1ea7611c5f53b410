"""Find Submissions, and show each as the caller may see it. Every report of a Submission is made here."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO

from ...cas.blob import address_of
from ...cas.errors import TfpCasError, usage_error
from ...cas.pages import in_pages
from ...cas.refs import Ref
from ..model.clock import parse_time
from ..model.findings import quoted, suggestion
from ..model.solving_records import Lease, SubmissionRecord
from ..package.media_types import media_type_of
from ..state.access import Access
from ..state.seals import under_seal
from ..state.session import Session
from .reports import Status, Submission, SubmissionReport, SubmissionsReport, SubmissionStage, SubmittedArtifact
from .revisions import PinnedRevision, Revisions, find_latest
from .storing import load, newest_outcomes

_SHOWN_TOGETHER = 200


def find_submission(session: Session, revisions: Revisions, name: str) -> Ref[SubmissionRecord]:
    ref = session.tables.submissions.get(name) if name.isascii() else None
    if ref and _sees_problem(Access(session), revisions, ref.value) and _sees(revisions.of(ref.value), ref.value):
        return ref
    raise TfpCasError("not_found", f"There is no Submission {quoted(name)}. `tfp-cas submissions SLUG` lists them.")


def show_submission(session: Session, name: str) -> SubmissionReport:
    with session.store.reading():
        revisions = Revisions(session)
        return SubmissionReport(shown(session, revisions, [find_submission(session, revisions, name)])[0])


def list_submissions(
    session: Session, slug: str, user: str | None, after: str | None, limit: int | None
) -> SubmissionsReport:
    if limit is not None and limit < 1:
        raise usage_error("The limit must be at least 1.")
    find_latest(session, slug)
    revisions = Revisions(session)
    start = find_submission(session, revisions, after).value if after else None
    if start and start.slug != slug:
        raise usage_error(f"{after} is not a Submission to {slug}. Pass the `next` of the page before.")
    rows = newest_outcomes(session, slug, start.number if start else None)
    names = (each.submission_id for each in rows if user in (None, each.user))
    found = list(islice(_visible(session, revisions, names), limit and limit + 1))
    return SubmissionsReport(found[:limit], found[limit - 1].id if limit and found[limit:] else None)


def list_awaiting(session: Session) -> SubmissionsReport:
    """The Submissions that wait for a decision that the caller may make, oldest first."""
    revisions = Revisions(session)
    with session.store.reading():
        due = due_among(session, revisions, [ref.name for ref in session.tables.awaiting.scan()])
        due.sort(key=lambda ref: (parse_time(ref.value.created_at), ref.value.number))
        return SubmissionsReport(shown(session, revisions, due))


def due_among(session: Session, revisions: Revisions, names: list[str]) -> list[Ref[SubmissionRecord]]:
    """Those of these Submissions that wait for a decision that the caller may make."""
    access = Access(session)
    # A reviewer who was never given the link to unlisted work must not learn of it here.
    return [
        ref
        for ref in load(session, names).values()
        if _sees_problem(access, revisions, ref.value, listing=True) and revisions.of(ref.value).may_decide(ref.value)
    ]


def open_artifact(session: Session, name: str, role: str) -> IO[bytes]:
    artifacts = {each.role: each for each in show_submission(session, name).submission.artifacts}
    if role not in artifacts:
        cure = f" {suggestion(role, artifacts)}" if artifacts else ""
        raise TfpCasError("not_found", f"{name} has no Artifact {quoted(role)} that you may read.{cure}")
    return session.store.objects.open(artifacts[role].content_hash)


def shown(session: Session, revisions: Revisions, refs: Sequence[Ref[SubmissionRecord]]) -> list[Submission]:
    """The caller must see each of `refs`."""
    tables, pinned = session.tables, [revisions.of(ref.value) for ref in refs]
    leases = tables.queued.get_many(ref.name for ref in refs)
    entrants = (each.entrant_name(ref.value.user) for ref, each in zip(refs, pinned, strict=True))
    nominated = {ref.value.nominated for ref in tables.entrants.get_many(set(entrants)).values()}
    sealed = sealed_among(session, (ref.value for ref in refs))
    running = {name for name, ref in leases.items() if is_held(session, ref.value)}
    return [
        _show(ref, revision, sealed, is_running=ref.name in running, is_nominated=ref.name in nominated)
        for ref, revision in zip(refs, pinned, strict=True)
    ]


def is_held(session: Session, lease: Lease) -> bool:
    return lease.until is not None and parse_time(lease.until) > session.clock().real


def sealed_among(session: Session, submissions: Iterable[SubmissionRecord]) -> set[str]:
    """The addresses under seal that other users' answers hold. A user may always read what they sent."""
    others = [each for each in submissions if each.user != session.user]
    return set(under_seal(session, {address for each in others for address in _addresses(each)}))


def readable_summary(submission: SubmissionRecord, sealed: set[str], reader: str) -> str | None:
    is_sealed = sealed and reader != submission.user and not sealed.isdisjoint(_addresses(submission))
    return None if is_sealed else submission.summary


def _addresses(submission: SubmissionRecord) -> Iterator[str]:
    yield from (each.content_hash for each in submission.artifacts.values())
    if submission.summary:
        # A shell's $(cat FILE) drops the last line end.
        yield from (address_of(f"{submission.summary}{end}".encode()) for end in ("", "\n"))


def _sees_problem(access: Access, revisions: Revisions, submission: SubmissionRecord, *, listing: bool = False) -> bool:
    latest = next(iter(revisions.all_of(submission.slug).values()))
    return access.sees_problem(latest.ref.value, listing=listing)


def _sees(revision: PinnedRevision, submission: SubmissionRecord) -> bool:
    return revision.rules.sees_submission(submission, may_review=revision.may_decide(submission))


def _visible(session: Session, revisions: Revisions, names: Iterator[str]) -> Iterator[Submission]:
    for batch in in_pages(names, _SHOWN_TOGETHER):
        with session.store.reading():
            found = load(session, batch)
            refs = [ref for ref in map(found.__getitem__, batch) if _sees(revisions.of(ref.value), ref.value)]
            page = shown(session, revisions, refs)
        yield from page


def _show(
    ref: Ref[SubmissionRecord], revision: PinnedRevision, sealed: set[str], *, is_running: bool, is_nominated: bool
) -> Submission:
    submission, rules, run = ref.value, revision.rules, ref.value.counted_run
    withheld, may_review, reader = rules.withholds_scores, revision.may_decide(submission), rules.caller.name
    sealed = set() if reader == submission.user else sealed.intersection(_addresses(submission))
    sees_answer = rules.sees_answer(submission, may_review=may_review)
    is_hidden = withheld and revision.awaits_release(submission)
    waiting = None if is_hidden else revision.waiting_stage(submission)
    status: Status = "done"
    if waiting:
        status = "awaiting_review" if waiting.kind != "sandbox" else "running" if is_running else "queued"
    artifacts = [
        SubmittedArtifact(role, each.filename, media_type_of(each.filename), each.content_hash, each.size_bytes)
        for role, each in submission.artifacts.items()
        if sees_answer and each.content_hash not in sealed
    ]
    return Submission(
        id=ref.name,
        user=submission.user,
        slug=submission.slug,
        attempt_id=submission.attempt_id,
        problem_revision_id=revision.revision.id,
        revision_number=submission.revision_number,
        created_at=submission.created_at,
        status=status,
        result=None if is_hidden else run.result,
        score=None if withheld else run.score,
        withheld=withheld,
        withdrawn=submission.withdrawn,
        nominated=is_nominated and not submission.withdrawn,
        can_review=may_review,
        summary=readable_summary(submission, sealed, reader) if sees_answer else None,
        artifacts=artifacts,
        stages=_stages(submission, revision, with_output=sees_answer and not sealed),
    )


def _stages(submission: SubmissionRecord, revision: PinnedRevision, *, with_output: bool) -> list[SubmissionStage]:
    run, withheld = submission.counted_run, revision.rules.withholds_scores
    stages = [SubmissionStage(each.key, each.kind) for each in revision.stages]
    final_score = max((n for n, each in enumerate(revision.stages) if each.result_kind == "score"), default=None)
    for number, (stage, found) in enumerate(zip(stages, run.stages, strict=False)):
        stage.result, stage.implementation_id, stage.decided_by = (
            found.result,
            found.implementation_id,
            found.decided_by,
        )
        if not (withheld and number == final_score):
            stage.score = found.score
            if with_output:
                stage.reason, stage.evidence, stage.detail = found.reason, found.evidence, found.detail
    if run.result is None and not submission.withdrawn:
        stages[len(run.stages)].result = "pending"
    if withheld and revision.awaits_release(submission):
        first = revision.first_protected
        stages[first:] = [SubmissionStage(each.stage_key, each.kind, "withheld") for each in stages[first:]]
    return stages

"""The tools for solvers and reviewers. Both transports offer them, but for the one that hands out an upload URL."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ..reconcile import (
    ARTIFACT_MAX_BYTES,
    ArtifactBytes,
    ArtifactId,
    ArtifactSource,
    Report,
    SubmissionReport,
    SubmissionsReport,
    quoted,
    usage_error,
)
from .arguments import Address, Name, Number, PageSize, revision_name
from .tool import Call, Tools

LocalPath = Annotated[str, Meta(pattern=r"^[^\x00]+$", max_length=4096, description="Only over stdio.")]

tools, artifact_tools = Tools(), Tools()


class GivenArtifact(Struct, forbid_unknown_fields=True):
    """One file of an answer: an uploaded `artifact_id`, or `text` with a `filename`, or over stdio a `path`."""

    role: Name
    artifact_id: Name | None = None
    filename: Name | None = None
    text: str | None = None
    path: LocalPath | None = None


class ArtifactTicket(Report):
    artifact_id: str
    upload_url: str
    expires_at: str
    max_bytes: int


@tools.add("adds")
def start_attempt(call: Call, slug: Name, folder: LocalPath | None = None) -> Report:
    """Start on a Problem, pinning its current revision. Gives the statement, what an answer must hold, your quota, and
    a URL for each input, Skill file and the Contract, good for 15 minutes. Over stdio, name a new `folder` for them."""
    if folder is not None:
        _require_stdio(call, "folder")
    report = call.registry.attempt(slug, folder)
    for resource in report.reference_resources:
        if not resource.sealed and not resource.url:
            terms = {"slug": slug, "revision_id": report.problem_revision_id, "key": resource.key}
            resource.url = _download_url(call, "reference", terms)
    for file in report.mechanism_files:
        file.url = _download_url(call, "mechanism", {"address": file.content_hash})
    return report


@artifact_tools.add("adds")
def request_artifact_upload(
    call: Call, filename: Name, size_bytes: Annotated[int, Meta(ge=0)], content_hash: Address
) -> Report:
    """Begin sending one file of an answer. PUT exactly those bytes to upload_url within 15 minutes, with no
    Authorization header, then give artifact_id to create_submission. The filename's extension gives its media type."""
    assert call.site is not None
    artifact_id = call.registry.reserve_artifact(filename, size_bytes)
    terms = {
        "user": call.registry.user,
        "filename": filename,
        "size_bytes": str(size_bytes),
        "content_hash": content_hash,
    }
    target, expires_at = call.site.signer.sign(f"/artifacts/{artifact_id}", terms)
    return ArtifactTicket(artifact_id, call.base_url + target, expires_at, ARTIFACT_MAX_BYTES)


@tools.add("adds", compiles=True)
def create_submission(
    call: Call,
    slug: Name,
    artifacts: Annotated[list[GivenArtifact], Meta(max_length=100)] | None = None,
    summary: str | None = None,
    attempt_id: Name | None = None,
) -> Report:
    """Record an answer and run its stages. Every recorded answer uses up quota, even a wrong one, so do not repeat this
    call to see a result: while the status is queued or running, call get_submission. With no attempt_id, it starts an
    Attempt."""
    files: dict[str, ArtifactSource] = {}
    for each in artifacts or ():
        if each.role in files:
            raise usage_error(f"The role {quoted(each.role)} is given twice. Give each role one file.")
        files[each.role] = _source(call, each)
    return _with_urls(call, call.registry.submit(slug, files, summary=summary, attempt=attempt_id))


@tools.add("reads")
def get_submission(call: Call, submission_id: Name) -> Report:
    """One Submission, with each stage's result and a URL for each file that you may read."""
    return _with_urls(call, call.registry.submission(submission_id))


@tools.add("reads")
def list_submissions(
    call: Call, slug: Name | None = None, user: Name | None = None, after: Name | None = None, limit: PageSize = 50
) -> Report:
    """A Problem's Submissions, or one user's, newest first. For the next page, pass `next` as `after`.
    With no slug: the oldest that wait for your review."""
    if slug is None:
        return _with_urls(call, SubmissionsReport(call.registry.awaiting_review().submissions[:limit]))
    return _with_urls(call, call.registry.submissions(slug, user=user, after=after, limit=limit))


@tools.add("changes")
def withdraw_submission(call: Call, submission_id: Name) -> Report:
    """Take one of your Submissions out of the standings for good. It gives no quota back."""
    return call.registry.withdraw(submission_id)


@tools.add("changes")
def nominate_submission(call: Call, submission_id: Name) -> Report:
    """Choose your final entry, before the cutoff. Where entries are independent, only that one counts."""
    return call.registry.nominate(submission_id)


@tools.add("changes", compiles=True)
def submit_review(
    call: Call,
    submission_id: Name,
    result: Literal["verified", "refuted", "inconclusive"],
    reason: str,
    score: float | None = None,
) -> Report:
    """Decide, for good, the stage that a Submission waits at. A review stage needs the reviewer ability, and an
    external stage the Problem's owner. The solver reads the reason."""
    return call.registry.review(submission_id, result, reason, score=score)


@tools.add("reads")
def get_leaderboard(call: Call, slug: Name, revision_number: Number | None = None, limit: PageSize = 100) -> Report:
    """The first `limit` places in a Problem's standings, and its latest `limit` records."""
    report = call.registry.leaderboard(revision_name(slug, revision_number))
    report.entries, report.records = report.entries[:limit], report.records[-limit:]
    return report


def _source(call: Call, given: GivenArtifact) -> ArtifactSource:
    match given:
        case GivenArtifact(artifact_id=str(name), filename=None, text=None, path=None):
            return ArtifactId(name)
        case GivenArtifact(artifact_id=None, filename=str(name), text=str(text), path=None):
            return ArtifactBytes(name, text.encode())
        case GivenArtifact(artifact_id=None, filename=None, text=None, path=str(path)):
            _require_stdio(call, "path")
            return path
    raise usage_error(f"Give the role {quoted(given.role)} just one of: artifact_id; filename and text; or path.")


def _require_stdio(call: Call, argument: str) -> None:
    if call.site is not None:
        raise usage_error(f"A server on HTTP does not touch files on its own machine. Drop `{argument}`, and use URLs.")


def _with_urls(call: Call, report: SubmissionReport | SubmissionsReport) -> Report:
    for submission in report.submissions if isinstance(report, SubmissionsReport) else [report.submission]:
        for artifact in submission.artifacts:
            artifact.url = _download_url(call, "artifact", {"submission_id": submission.id, "role": artifact.role})
    return report


def _download_url(call: Call, kind: str, terms: dict[str, str]) -> str | None:
    if call.site is None:
        return None
    return call.base_url + call.site.signer.sign(f"/downloads/{kind}", terms | {"user": call.registry.user})[0]

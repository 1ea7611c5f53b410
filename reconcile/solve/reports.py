"""What the solving commands report."""

from typing import Any, Literal

from msgspec import Struct

from ..model.rejudging import ChangedResult, RejudgeEffect
from ..model.reports import Report
from ..model.run_result import Result
from ..model.solving_records import SubmissionResult
from ..model.task import Benchmark, Sealing
from ..package.contract_document import SubmissionRequirements

Status = Literal["queued", "running", "awaiting_review", "done"]


class Quota(Struct):
    """`remaining` is null where there is no limit. Once it is 0, `next_at` is when the next answer may be sent."""

    remaining: int | None = None
    next_at: str | None = None


class ReferenceResource(Struct):
    """A reference input. `url` is a link's address or, from a server, a signed URL. A sealed input has none."""

    key: str
    filename: str | None
    media_type: str
    content_hash: str
    size_bytes: int
    sealed: bool
    url: str | None


class MechanismFile(Struct):
    """The Contract, or a file of a Skill, at the `path` that `attempt` writes it to. A server adds a signed `url`."""

    mechanism_id: str
    path: str
    content_hash: str
    url: str | None = None


class AttemptReport(Report):
    """All that a solver is given."""

    attempt_id: str
    slug: str
    title: str
    problem_revision_id: str
    revision_number: int
    statement_md: str
    benchmark: Benchmark | None
    sealing: Sealing | None
    submission_requirements: SubmissionRequirements | None
    reference_resources: list[ReferenceResource]
    mechanism_files: list[MechanismFile]
    quota: Quota
    folder: str | None = None


class SubmittedArtifact(Struct):
    """A server adds a signed `url`."""

    role: str
    filename: str
    media_type: str
    content_hash: str
    size_bytes: int
    url: str | None = None


class SubmissionStage(Struct):
    stage_key: str
    kind: str
    result: Result | Literal["pending", "not_reached", "withheld"] = "not_reached"
    score: float | None = None
    reason: str | None = None
    evidence: dict[str, Any] | None = None
    detail: str | None = None
    implementation_id: str | None = None
    decided_by: str | None = None


class Submission(Struct):
    """A Submission as the caller may see it. With `withheld`, it shows nothing that a protected stage found.

    `summary` and `artifacts` leave out what the caller may not read. `can_review` is whether the caller may decide the
    stage that it waits at.
    """

    id: str
    user: str
    slug: str
    attempt_id: str
    problem_revision_id: str
    revision_number: int
    created_at: str
    status: Status
    result: SubmissionResult | None
    score: float | None
    withheld: bool
    withdrawn: bool
    nominated: bool
    can_review: bool
    summary: str | None
    artifacts: list[SubmittedArtifact]
    stages: list[SubmissionStage]


class SubmissionReport(Report):
    """`waiting` says why the Submission's checkers could not be run just now."""

    submission: Submission
    waiting: str | None = None


class SubmitReport(SubmissionReport, kw_only=True):
    quota: Quota


class SubmissionsReport(Report):
    """If a limit cut the list short, pass `next` as `after` for the rest."""

    submissions: list[Submission]
    next: str | None = None


class Record(Struct):
    """An answer that beat all those received before it."""

    user: str
    score: float | None
    submission_id: str
    created_at: str


class Entry(Record, kw_only=True):
    """A user's place. It is `outdated` if a checker that judged it has since been replaced."""

    rank: int
    summary: str | None
    outdated: bool


class LeaderboardReport(Report):
    """The standings of the revisions in `revision_numbers`, and the record's history, oldest first.

    With `withheld`, both are empty until `release_at`. Until `private_until`, they hold only the caller's own entry.
    `outdated` counts the outdated entries.
    """

    slug: str
    revision_numbers: list[int]
    benchmark: Benchmark | None
    nominated_only: bool
    withheld: bool
    release_at: str | None
    private_until: str | None
    entries: list[Entry] = []
    records: list[Record] = []
    outdated: int = 0


class RejudgeReport(Report):
    """`queued` counts the answers that are left for a server's runner, and `from_queue` those that had been
    waiting for a checker and now have a result. Neither kind is in `changed`."""

    dry_run: bool
    changed: list[ChangedResult]
    effect: RejudgeEffect
    queued: int = 0
    from_queue: int = 0


class JudgedReport(Report):
    """The Submissions that this call took from the queue."""

    submission_ids: list[str]

"""The records of Attempts, Submissions and their runs. They are part of the store format."""

from typing import Any, Literal

from msgspec import Struct

from .clock import parse_time
from .run_result import Result

# `unchecked` is the result of every answer to a Problem that has no Contract.
SubmissionResult = Literal["verified", "refuted", "inconclusive", "error", "unchecked"]
# How many Outcomes one ref holds.
OUTCOMES_PER_PAGE = 16


class Attempt(Struct):
    user: str
    slug: str
    revision_number: int
    created_at: str


class Artifact(Struct):
    """One file of an answer."""

    filename: str
    content_hash: str
    size_bytes: int


class UploadedArtifact(Struct):
    """A file that a user sent to a server, to submit later."""

    owner: str
    artifact: Artifact
    # By the real clock, whatever date was being simulated.
    saved_at: str


class StageRecord(Struct, omit_defaults=True):
    """What one stage found. A checker's has an `implementation_id`, and a person's has `decided_by`."""

    result: Result
    score: float | None = None
    reason: str | None = None
    implementation_id: str | None = None
    decided_by: str | None = None
    # Never kept for a protected stage, since they may quote sealed files.
    evidence: dict[str, Any] | None = None
    detail: str | None = None


class JudgingRun(Struct, omit_defaults=True):
    """One pass through the Contract's stages, in their order. It has no `result` until it has ended."""

    stages: list[StageRecord] = []
    result: SubmissionResult | None = None

    @property
    def score(self) -> float | None:
        """The last score that a stage gave, if the answer is verified."""
        scores = (each.score for each in reversed(self.stages) if each.score is not None)
        return next(scores, None) if self.result == "verified" else None


class SubmissionRecord(Struct, omit_defaults=True):
    user: str
    slug: str
    revision_number: int
    attempt_id: str
    # Its place among the Problem's Submissions, from 0.
    number: int
    created_at: str
    # By role.
    artifacts: dict[str, Artifact]
    # Oldest first, and never empty. Each rejudge adds one.
    runs: list[JudgingRun]
    summary: str | None = None
    withdrawn: bool = False

    @property
    def outcome_page(self) -> str:
        """The name of the ref that holds its Outcome."""
        return f"{self.slug}/{self.number // OUTCOMES_PER_PAGE}"

    @property
    def counted_run(self) -> JudgingRun:
        """The latest run. While that one has yet to begin, the one before it still counts."""
        return next((each for each in reversed(self.runs) if each.stages), self.runs[-1])


class Outcome(Struct, array_like=True, gc=False):
    """How a Submission's counted run ended. Outcomes are stored many to a ref, so that all are quick to read."""

    submission_id: str
    user: str
    revision_number: int
    # Seconds since 1970.
    received: float
    withdrawn: bool
    verified: bool
    score: float | None


def outcome_of(name: str, submission: SubmissionRecord) -> Outcome:
    run, received = submission.counted_run, parse_time(submission.created_at).timestamp()
    verified = run.result == "verified"
    return Outcome(
        name, submission.user, submission.revision_number, received, submission.withdrawn, verified, run.score
    )


class Entrant(Struct, omit_defaults=True):
    """One user in one evaluation: when their latest Submissions were received, and which is their final entry."""

    # Seconds since 1970, oldest first. Only as many are kept as the quota allows in one window.
    received: list[float] = []
    nominated: str | None = None


class Lease(Struct, omit_defaults=True):
    """A Submission waits for its checkers. Until this time, by the real clock, some process is running them."""

    until: str | None = None

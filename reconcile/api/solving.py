"""The methods of `Registry` that submit answers, judge them and rank them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import IO, TYPE_CHECKING

from .opening import Opening

if TYPE_CHECKING:
    from ..model.answers import ArtifactSource
    from ..solve.deciding import Decision
    from ..solve.reports import (
        AttemptReport,
        JudgedReport,
        LeaderboardReport,
        ReferenceResource,
        RejudgeReport,
        SubmissionReport,
        SubmissionsReport,
        SubmitReport,
    )


class Solving(Opening):
    """Solving."""

    def attempt(self, slug: str, folder: str | os.PathLike[str] | None = None) -> AttemptReport:
        """Start an Attempt at a Problem's current revision, and write what a solver gets to a new or empty folder."""
        from ..solve.attempting import start_attempt

        return self._run(start_attempt, slug, None if folder is None else Path(folder))

    def submit(
        self,
        slug: str,
        artifacts: Mapping[str, ArtifactSource] | None = None,
        *,
        summary: str | None = None,
        attempt: str | None = None,
    ) -> SubmitReport:
        """Record an answer and run its stages. `artifacts` gives each role a file. A wrong answer is not raised.

        A file is a path, an `ArtifactBytes` or an `ArtifactId`. With no `attempt`, a new Attempt is started.
        """
        from ..solve.submitting import submit

        return self._run(submit, slug, artifacts or {}, summary, attempt)

    def submission(self, submission_id: str) -> SubmissionReport:
        """One Submission, as far as you may see it."""
        from ..solve.viewing import show_submission

        return self._run(show_submission, submission_id)

    def submissions(
        self, slug: str, *, user: str | None = None, after: str | None = None, limit: int | None = None
    ) -> SubmissionsReport:
        """A Problem's Submissions that you may see, or one user's, newest first. `after` takes a report's `next`."""
        from ..solve.viewing import list_submissions

        return self._run(list_submissions, slug, user, after, limit)

    def awaiting_review(self) -> SubmissionsReport:
        """The Submissions that wait for a decision that you may make, in the work that you may list."""
        from ..solve.viewing import list_awaiting

        return self._run(list_awaiting)

    def withdraw(self, submission_id: str) -> SubmissionReport:
        """Take a Submission out of the standings for good. It still counts towards the quota."""
        from ..solve.deciding import withdraw

        return self._run(withdraw, submission_id)

    def nominate(self, submission_id: str) -> SubmissionReport:
        """Make a Submission your final entry, in place of any other, before the cutoff."""
        from ..solve.deciding import nominate

        return self._run(nominate, submission_id)

    def review(
        self, submission_id: str, result: Decision, reason: str, *, score: float | None = None
    ) -> SubmissionReport:
        """Decide the review stage or external stage that a Submission waits at."""
        from ..solve.deciding import review

        return self._run(review, submission_id, result, reason, score)

    def leaderboard(self, name: str) -> LeaderboardReport:
        """The standings of "SLUG" or "SLUG@N", and the history of its record."""
        from ..solve.standings import leaderboard

        return self._run(leaderboard, name)

    def rejudge(self, slug: str, *, dry_run: bool = False) -> RejudgeReport:
        """Run a Problem's recorded answers through today's checkers, and say which results change."""
        from ..solve.rejudging import rejudge

        return self._run(rejudge, slug, dry_run)

    def run_queued_submissions(self, *, authors_code: bool = True) -> JudgedReport:
        """Judge the Submissions that wait for a checker. Without `authors_code`, only builtin checkers run."""
        from ..solve.queue import run_queued

        return self._run(run_queued, authors_code)

    def run_withheld_stages(self, *, authors_code: bool = True) -> JudgedReport:
        """On a server, run protected stages whose scores are withheld, which `run_queued_submissions` leaves.

        It takes a few answers of each revision, and always lasts as long as their checkers' time limits.
        """
        from ..solve.withheld_stages import run_withheld_stages

        return self._run(run_withheld_stages, authors_code)

    def open_artifact(self, submission_id: str, role: str) -> IO[bytes]:
        """The bytes of one of a Submission's files, if you may read them."""
        from ..solve.viewing import open_artifact

        return self._run(open_artifact, submission_id, role)

    def open_reference(
        self, revision_id: str, key: str, *, slug: str | None = None, include_sealed: bool = False
    ) -> tuple[ReferenceResource, IO[bytes] | None]:
        """A revision's reference input, with its bytes unless it is a link. The Problem's `slug` saves a search."""
        from ..solve.handout import open_reference

        return self._run(open_reference, revision_id, key, slug, include_sealed)

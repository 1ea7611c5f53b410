"""Who may see a Submission, its answer and its score. This builds on `Access`, which says who sees the Problem."""

from ..model.clock import parse_time
from ..model.records import ProblemState
from ..model.solving_records import SubmissionRecord
from .caller import Caller
from .seals import evaluation_of
from .session import Session


class EntryRules:
    """What one revision's sealing policy means for one caller, at one moment. The caller must see the Problem."""

    def __init__(self, session: Session, caller: Caller, problem: ProblemState) -> None:
        self.caller, self.is_manager = caller, caller.manages(problem.owner)
        self._clock, self._is_served = session.clock(), session.is_served
        revision = problem.revision
        self.evaluation = evaluation_of(session, revision) if revision.evaluation_id else None
        self.policy = self.evaluation.policy if self.evaluation else None
        self.is_independent = self.policy is not None and self.policy.entries == "independent"
        self.is_sealed = bool(
            self.evaluation
            and not self.evaluation.release_event
            and not self._has_come(self.evaluation.policy.sealed_until)
        )
        # Each is the date that is still awaited, or None.
        self.scores_release_at = self._awaited(self.policy.score_release.release_at) if self.policy else None
        if not self.is_sealed:
            self.scores_release_at = None
        self.entries_open_at = None
        if self.policy and self.is_independent:
            self.entries_open_at = self._awaited(self.policy.submission_closes_at)

    @property
    def withholds_scores(self) -> bool:
        """Whether the caller must not learn what a protected stage found, even of their own answer."""
        return self.scores_release_at is not None and not self.is_manager

    @property
    def sees_all_entries(self) -> bool:
        return self.entries_open_at is None or self.is_manager

    def sees_submission(self, submission: SubmissionRecord, *, may_review: bool) -> bool:
        """`may_review` is whether the caller may decide the stage that it waits at."""
        return self.sees_all_entries or self._takes_part(submission, may_review)

    def sees_answer(self, submission: SubmissionRecord, *, may_review: bool) -> bool:
        """Whether they see its summary, its files and the evidence about them, apart from any that are under seal.

        While scores are withheld, other solvers see none of it: a file that was held back would show a perfect answer.
        """
        is_open = self.sees_all_entries and not self.withholds_scores
        return is_open or self._takes_part(submission, may_review)

    def _takes_part(self, submission: SubmissionRecord, may_review: bool) -> bool:
        name = self.caller.name
        deciders = (stage.decided_by for run in submission.runs for stage in run.stages)
        return may_review or name == submission.user or name in deciders

    def _awaited(self, time: str | None) -> str | None:
        return time if time and not self._has_come(time) else None

    def _has_come(self, time: str) -> bool:
        # Whoever holds the store may rehearse any date. A server's callers must wait for the real one.
        return self._clock.has_really_passed(time) if self._is_served else parse_time(time) <= self._clock.now

"""Submissions and quotas, for people."""

from ...reconcile import Quota, Submission, SubmissionReport, counted, summary_of
from ..terminal import Toned, say, say_store
from .evidence import render_evidence, render_stage


def standing(submission: Submission) -> str:
    """Its result or else its status, and what has been decided about it."""
    if submission.status != "done":
        words = [submission.status.replace("_", " ")]
    elif submission.result:
        words = [summary_of(submission.result, submission.score)]
    else:
        words = ["result withheld" if submission.withheld else "not judged"]
    return ", ".join(words + ["withdrawn"] * submission.withdrawn + ["nominated"] * submission.nominated)


def render_submission(report: SubmissionReport, quota: Quota | None = None) -> None:
    submission = report.submission
    for stage in submission.stages:
        kind = f"{stage.kind} by {stage.decided_by}" if stage.decided_by else stage.kind
        render_stage(stage.stage_key, kind, stage.result, stage.score)
        render_evidence(stage.reason, stage.evidence, stage.detail)
    name = f"{submission.slug}@{submission.revision_number}"
    say(Toned(submission.id, "strong"), f" by {submission.user} to {name}: {standing(submission)}")
    if report.waiting:
        say(f"It stays queued. {report.waiting}")
    if quota:
        render_quota(quota)
    say_store(report.store)


def render_quota(quota: Quota) -> None:
    if quota.remaining is not None:
        next_slot = f" The next slot is free at {quota.next_at}." if quota.next_at else ""
        say(f"Quota: {counted(quota.remaining, 'Submission')} left.{next_slot}")

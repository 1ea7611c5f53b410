"""Say in words what a new sealed evaluation commits its owner to."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ..model.findings import counted
from ..model.records import Evaluation
from ..model.task import Sealing
from .reconciliation import NewEvaluation
from .step import Step


def described_evaluations(new: Mapping[str, Evaluation], steps: Iterable[Step]) -> list[NewEvaluation]:
    if not new:
        return []
    counts = Counter(step.evaluation_id for step in steps if step.decision.action != "conflict")
    return [
        NewEvaluation(name, each.policy, counts[name], commitment_of(each.policy))
        for name, each in new.items()
        if counts[name]
    ]


def commitment_of(policy: Sealing) -> str:
    limit, release, closes = policy.submission_limit, policy.score_release, policy.submission_closes_at
    sentences = [
        f"The sealed files become public on {policy.sealed_until}.",
        f"Submissions close on {closes}." if closes else "Submissions have no closing date.",
        f"Each solver may make {counted(limit.max_submissions, 'submission')} "
        f"in any {counted(limit.window_hours, 'hour')}.",
        "Scores are shown at once."
        if release.mode == "immediate"
        else f"Scores are withheld until {release.release_at}.",
        f"Entries are {policy.entries}.",
        "Once published, these terms cannot be changed.",
    ]
    return " ".join(sentences)

"""Keep a large Campaign's list of Problems from filling an agent's context. Counts and causes stay whole."""

from typing import Annotated, TypeVar

from msgspec import Meta

from ..reconcile import DiffReport, DraftReport, ProblemEntry, PublishedProblem

USUAL_LIMIT = 100
_MOST_TELLING_FIRST = ("conflict", "revise", "update", "create", "noop")

Limit = Annotated[
    Annotated[int, Meta(ge=0)] | None,
    Meta(description="The most Problems to list, conflicts first and noops last. null lists all. Counts cover all."),
]
Entry = TypeVar("Entry", ProblemEntry, PublishedProblem)


def abridged_diff(report: DiffReport, limit: int | None) -> DiffReport:
    if reconciliation := report.reconciliation:
        listed = _most_telling(reconciliation.problems, limit)
        report.hidden += len(reconciliation.problems) - len(listed)
        reconciliation.problems = listed
    return report


def abridged_draft(report: DraftReport, limit: int | None) -> DraftReport:
    report.problems = _most_telling(report.problems, limit)
    return report


def _most_telling(entries: list[Entry], limit: int | None) -> list[Entry]:
    if limit is None or len(entries) <= limit:
        return entries
    chosen = sorted(entries, key=lambda entry: _MOST_TELLING_FIRST.index(entry.action))[:limit]
    return sorted(chosen, key=lambda entry: entry.slug)

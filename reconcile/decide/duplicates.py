"""Warn of a new Problem whose task is the same as a live one's in its Campaign."""

from collections.abc import Iterable, Mapping, Sequence

from ...cas.pages import in_pages
from ..package.compiled import CompiledProblem
from ..state.session import Session
from ..state.tags import task_tag
from .reconciliation import PlanWarning
from .step import PAGE_PROBLEMS, Step

POSSIBLE_DUPLICATE = "possible_duplicate"


def possible_duplicates(session: Session, campaign: str, is_new: bool, steps: Sequence[Step]) -> list[PlanWarning]:
    created = [step for step in steps if step.decision.action == "create"]
    if not created:
        return []
    # What the batch leaves each of its Problems as counts, not what they were.
    settled = [step for step in steps if step.decision.action not in ("create", "conflict")]
    first = {
        step.problem.fingerprint: step.slug
        for step in reversed(settled)
        if step.current and step.current.value.status == "open"
    }
    in_batch = {step.slug for step in settled}
    for page in () if is_new else in_pages((step.problem.fingerprint for step in created), PAGE_PROBLEMS):
        wanted = {task_tag(campaign, fingerprint): fingerprint for fingerprint in page}
        for tag in session.tables.problems.possible_tags(wanted):
            if wanted[tag] not in first and (slug := _live_holder(session, tag, in_batch)):
                first[wanted[tag]] = slug
    return duplicate_warnings((step.problem for step in created), first)


def duplicate_warnings(created: Iterable[CompiledProblem], holders: Mapping[str, str]) -> list[PlanWarning]:
    """`holders` gives, by fingerprint, the slug of an open Problem that has that task once the batch is published."""
    first = dict(holders)
    return [
        PlanWarning(POSSIBLE_DUPLICATE, problem.slug, original, f"{problem.slug} has the same task as {original}")
        for problem in created
        if (original := first.setdefault(problem.fingerprint, problem.slug)) != problem.slug
    ]


def _live_holder(session: Session, tag: str, ignored: set[str]) -> str | None:
    problems = session.tables.problems
    for once in problems.tagged(tag):
        now = None if once.name in ignored else problems.value(once.name)
        if now and now.status == "open" and task_tag(now.campaign or "", now.revision.fingerprint) == tag:
            return once.name
    return None

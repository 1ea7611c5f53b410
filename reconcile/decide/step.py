"""One Problem of a package, with its stored state and what publishing it would do."""

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

import msgspec

from ...cas.pages import in_pages
from ...cas.refs import Ref, Refs
from ..model.records import CampaignState, ProblemState
from ..model.task import decode_task
from ..package.compiled import CompiledProblem
from ..package.problem_list import ProblemList
from ..package.spool import SpoolFile
from .changes import RootChanges, metadata_changes, task_changes
from .decision import Decision
from .reconciliation import ProblemEntry

# How many Problems are looked up, or written, at a time.
PAGE_PROBLEMS = 2500


class Step:
    """In a large package `problem` and `current` are read from disk on use, so look at the other fields first."""

    __slots__ = (
        "current",
        "decision",
        "evaluation_id",
        "is_plain",
        "pinned_checkers",
        "problem",
        "slug",
        "takes_other_checkers",
    )

    def __init__(self, problem: CompiledProblem, current: Ref[ProblemState] | None, decision: Decision) -> None:
        self.slug, self.is_plain, self.decision = problem.slug, problem.is_plain, decision
        self.problem, self.current = problem, current
        self.evaluation_id: str | None = None
        # Set if it pins another user's Contract: the Implementations that it is published with.
        self.pinned_checkers: dict[str, str] | None = None
        # Those differ from the ones that it has, so even a noop is written.
        self.takes_other_checkers = False

    @property
    def repeats_note(self) -> bool:
        """Whether its revision_note is the one that its current revision was published with."""
        note = self.problem.revision_note
        return bool(note and self.current and note == self.current.value.revision.note)

    @property
    def last_changed_in(self) -> int | None:
        """The operation that last changed the stored Problem, if one has since it was created."""
        return ref.operation if (ref := self.current) and ref.previous else None

    def entry(self, campaign: CampaignState | None = None, of_root: RootChanges | None = None) -> ProblemEntry:
        """`campaign` is the stored Campaign that the Problem is or would be in."""
        slug, decision = self.slug, self.decision
        action, rests_on = decision.action, decision.rests_on
        if action == "conflict":
            return ProblemEntry(
                slug, action, code=decision.code, reason=decision.reason, resolution=decision.resolution
            )
        if (ref := self.current) is None:
            return ProblemEntry(
                slug, action, rests_on=rests_on, visibility=campaign.visibility if campaign else "private"
            )
        current = ref.value
        revision = current.revision
        entry = ProblemEntry(slug, action, current.id, revision.id)
        entry.rests_on, entry.adopted = rests_on, revision.adopted
        if action != "noop":
            problem = self.problem
            entry.changes, entry.visibility = metadata_changes(current, problem), current.effective_visibility(campaign)
            if action == "revise":
                entry.next_revision_number, entry.revision_note = revision.number + 1, problem.revision_note
                shared = (
                    of_root and self.is_plain and not entry.changes and of_root.between(revision.task, problem.task)
                )
                entry.changes = (
                    shared or task_changes(decode_task(revision.task), decode_task(problem.task)) + entry.changes
                )
        return entry


class _SpooledStep(Step):
    """A step that keeps where its Problem and its stored state can be read, and two facts that save reading them."""

    __slots__ = ("_index", "_last_changed_in", "_place", "_repeats_note", "_sources")

    def __init__(self, step: Step, index: int, sources: tuple[ProblemList, SpoolFile]) -> None:
        self.slug, self.is_plain, self.decision = sources[0].slugs[index], step.is_plain, step.decision
        self.evaluation_id, self.pinned_checkers, self.takes_other_checkers = None, None, False
        self._sources, self._index = sources, index
        self._repeats_note, self._last_changed_in = step.repeats_note, step.last_changed_in
        self._place = None if step.current is None else sources[1].write(step.current)

    repeats_note: Any = property(attrgetter("_repeats_note"))
    last_changed_in: Any = property(attrgetter("_last_changed_in"))
    problem: Any = property(lambda self: self._sources[0][self._index])
    current: Any = property(lambda self: None if self._place is None else self._sources[1].read(self._place))


def decided_steps(
    problems: ProblemList,
    table: Refs[ProblemState],
    decide: Callable[[CompiledProblem, ProblemState | None], Decision],
) -> list[Step]:
    def steps() -> Iterator[Step]:
        rest = iter(problems)
        for slugs in in_pages(problems.slugs, PAGE_PROBLEMS):
            stored = table.get_many(slugs)
            for slug, problem in zip(slugs, rest, strict=False):
                ref = stored.get(slug)
                yield Step(problem, ref, decide(problem, None if ref is None else ref.value))

    if not problems.is_on_disk:
        return list(steps())
    # A revision's task is raw JSON, so the states are kept as JSON too.
    sources = problems, SpoolFile(Ref[ProblemState], msgspec.json)
    return [_SpooledStep(step, index, sources) for index, step in enumerate(steps())]

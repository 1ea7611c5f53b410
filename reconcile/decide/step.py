"""One Problem of a package, with its stored state and what publishing it would do."""

from msgspec import Struct

from ...cas.refs import Ref
from ..model.records import ProblemState
from ..model.task import decode_task
from ..package.compiled import CompiledProblem
from .changes import metadata_changes, task_changes
from .decision import Decision
from .reconciliation import ProblemEntry


class Step(Struct, gc=False):
    problem: CompiledProblem
    current: Ref[ProblemState] | None
    decision: Decision
    evaluation_id: str | None = None
    # Set if it pins another user's Contract: the Implementations that it is published with.
    pinned_checkers: dict[str, str] | None = None
    # Those differ from the ones that it has, so even a noop is written.
    takes_other_checkers: bool = False

    def entry(self) -> ProblemEntry:
        problem, decision = self.problem, self.decision
        action, rests_on = decision.action, decision.rests_on
        if action == "conflict":
            return ProblemEntry(
                problem.slug, action, code=decision.code, reason=decision.reason, resolution=decision.resolution
            )
        if self.current is None:
            return ProblemEntry(problem.slug, action, rests_on=rests_on)
        current = self.current.value
        revision = current.revision
        entry = ProblemEntry(problem.slug, action, current.id, revision.id, rests_on=rests_on, adopted=revision.adopted)
        if action != "noop":
            entry.changes = metadata_changes(current, problem)
            if action == "revise":
                entry.next_revision_number = revision.number + 1
                entry.changes[:0] = task_changes(decode_task(revision.task), decode_task(problem.task))
        return entry

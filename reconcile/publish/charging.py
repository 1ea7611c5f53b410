"""Count a publication against its publisher's quota."""

from ...cas.operations import Operation
from ..decide.comparison import Comparison
from ..model.task import decode_task
from ..state.quotas import add_charge
from .upload_records import counted_bytes


def charge_publication(comparison: Comparison, operation: Operation) -> None:
    """A file counts when a Problem gains it. Whether anyone else has stored it is not for the publisher to learn."""
    if comparison.caller.is_operator:
        return
    total, counted = sum(each.size for each in comparison.new_mechanisms), set[str]()
    for step in comparison.steps:
        if step.decision.action == "noop":
            continue
        problem, current, had = step.problem, step.current, set[str]()
        if current:
            task = decode_task(current.value.revision.task)
            had = {task.statement, *(each.content_hash for each in task.bindings if each.url is None)}
        total += len(problem.task) + len(problem.title) + len(problem.summary)
        files = (problem.statement, *problem.references, *problem.sealed.values())
        total += counted_bytes((each for each in files if each.address not in had), counted)
    add_charge(comparison.session, operation, "published", total)

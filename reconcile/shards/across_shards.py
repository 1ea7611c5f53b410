"""What follows from Problems of different shards together, which a server sees one shard at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime

from ..decide.decision import Decision
from ..decide.reconciliation import PossibleDuplicate, ProblemEntry
from ..decide.sealing import Evaluations
from ..package.compiled import CompiledProblem
from ..state.caller import LOCAL_USER
from ..state.session import Session

Decided = Sequence[tuple[CompiledProblem, ProblemEntry]]


def sealing_conflicts(decided: Decided) -> dict[str, Decision]:
    """By slug. The server has judged dates and its own store, so this is judged in an empty one, long ago."""
    sealing = [problem for problem, entry in decided if problem.sealed and entry.action in ("create", "revise")]
    if not sealing:
        return {}
    with closing(Session(None, LOCAL_USER, datetime.fromtimestamp(0, UTC))) as nowhere:
        evaluations = Evaluations(nowhere, sealing)
    # A Campaign's Problems have one owner.
    joined = {problem.slug: evaluations.join(problem, LOCAL_USER) for problem in sealing}
    return {slug: each for slug, each in joined.items() if isinstance(each, Decision)}


def duplicates(decided: Decided, told: Mapping[str, str]) -> Iterator[PossibleDuplicate]:
    """`told` maps a slug to the Problem that the server took it to repeat."""
    first = {each.fingerprint: each.slug for each, entry in reversed(decided) if entry.action in ("revise", "update")}
    revised = {entry.slug for _, entry in decided if entry.action == "revise"}
    for problem, entry in decided:
        if entry.action == "create":
            # A Problem that another shard revises will no longer be what the server saw.
            seen = told.get(problem.slug)
            original = first.setdefault(problem.fingerprint, seen if seen and seen not in revised else problem.slug)
            if original != problem.slug:
                yield PossibleDuplicate("possible_duplicate", problem.slug, original)

"""Find an owner's Problems that have a Contract. It reads every Problem, so only a checker change asks for it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from weakref import WeakKeyDictionary

from msgspec import Struct

from ...cas.refs import Ref
from ..model.records import ProblemState
from ..state.implementations import ImplementationLookup, Stages, contract_of
from ..state.session import Session

# A Problem's Implementations by stage, in a form that can be counted.
FrozenStages = tuple[tuple[str, str], ...]


class Replacement(Struct):
    """A Contract's new Implementations, and the Campaign that they speak for if they are at its root."""

    stages: Stages
    campaign: str | None


class Replaced(Struct):
    """The stored Problems whose checkers a Replacement would change."""

    # How many have each set of Implementations now.
    counts: Counter[FrozenStages]
    # The slugs of those outside the Replacement's Campaign, in order.
    outside: list[str]


# A dry run compares batch after batch with a store that does not change, and must not read it all for each.
_last_answer: WeakKeyDictionary[Session, tuple[object, dict[str, Replaced]]] = WeakKeyDictionary()


def replaced_by(session: Session, owner: str, replacements: Mapping[str, Replacement]) -> dict[str, Replaced]:
    """By Contract. The caller must not change the result."""
    question = session.store.last_version(), owner, replacements
    if (known := _last_answer.get(session)) and known[0] == question:
        return known[1]
    found, lookup = {contract: Replaced(Counter(), []) for contract in replacements}, ImplementationLookup(session)
    for contract, ref in problems_using(session.tables.problems.scan(), owner, replacements):
        before, replacement = lookup.of(ref).stages, replacements[contract]
        if before != replacement.stages:
            found[contract].counts[frozen(before)] += 1
            if replacement.campaign is None or ref.value.campaign != replacement.campaign:
                found[contract].outside.append(ref.name)
    _last_answer[session] = question, found
    return found


def problems_using(
    problems: Iterable[Ref[ProblemState]], owner: str, contracts: Collection[str]
) -> Iterator[tuple[str, Ref[ProblemState]]]:
    """Each of the owner's Problems that has one of these Contracts, with that Contract's id."""
    for ref in problems:
        if ref.value.owner == owner and (contract := contract_of(ref.value.revision.task)) and contract in contracts:
            yield contract, ref


def frozen(stages: Stages) -> FrozenStages:
    return tuple(sorted(stages.items()))

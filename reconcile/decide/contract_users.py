"""Find an owner's Problems that have a Contract."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from weakref import WeakKeyDictionary

from msgspec import Struct

from ...cas.refs import Ref
from ..model.records import ProblemState
from ..state.implementations import ImplementationLookup, Stages, contract_of
from ..state.session import Session
from ..state.tags import contract_tag

# A Problem's Implementations by stage, in a form that can be counted.
FrozenStages = tuple[tuple[str, str], ...]
# Past this many revisions with one Contract, it is quicker to read every Problem in order.
_LOOKED_UP_AT_MOST = 1000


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
    for contract, ref in problems_using(possible_users(session, owner, replacements), owner, replacements):
        before, replacement = lookup.of(ref).stages, replacements[contract]
        if before != replacement.stages:
            found[contract].counts[frozen(before)] += 1
            if replacement.campaign is None or ref.value.campaign != replacement.campaign:
                found[contract].outside.append(ref.name)
    _last_answer[session] = question, found
    return found


def possible_users(session: Session, owner: str, contracts: Iterable[str]) -> Iterable[Ref[ProblemState]]:
    """In the order of their slugs, Problems among which are all of the owner's that ever had one of these Contracts."""
    table, slugs = session.tables.problems, set[str]()
    # Format 1 gets these tags when its first write migrates it.
    if session.store.format_version == 1:
        return table.scan()
    for contract in contracts:
        found = [ref.name for ref in islice(table.tagged(contract_tag(owner, contract)), _LOOKED_UP_AT_MOST)]
        if len(found) == _LOOKED_UP_AT_MOST:
            return table.scan()
        slugs.update(found)
    return [ref for _, ref in sorted(table.get_many(slugs).items())]


def problems_using(
    problems: Iterable[Ref[ProblemState]], owner: str, contracts: Collection[str]
) -> Iterator[tuple[str, Ref[ProblemState]]]:
    """Each of the owner's Problems that has one of these Contracts, with that Contract's id."""
    for ref in problems:
        if ref.value.owner == owner and (contract := contract_of(ref.value.revision.task)) and contract in contracts:
            yield contract, ref


def frozen(stages: Stages) -> FrozenStages:
    return tuple(sorted(stages.items()))

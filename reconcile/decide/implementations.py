"""Which Implementation an owner would use for each stage. A Contract's hash leaves that out, so a ref records it."""

from collections import defaultdict
from collections.abc import Iterable

from ...cas.refs import Swap
from ..package.mechanism import Mechanism
from ..state.session import Session

# From a stage's key to an Implementation's id.
Choice = Swap[dict[str, str]]


def changed_choices(session: Session, owner: str, mechanisms: Iterable[Mechanism]) -> list[Choice]:
    chosen: dict[str, dict[str, str]] = defaultdict(dict)
    for each in mechanisms:
        if each.kind == "verifier_implementation":
            chosen[f"{each.uses[0]}/{owner}"].setdefault(each.title, each.id)
    current = session.tables.implementations.get_many(chosen) if chosen else {}
    swaps = [Swap(name, current.get(name), stages) for name, stages in chosen.items()]
    return [swap for swap in swaps if not swap.expected or swap.expected.value != swap.value]


def replacing(choices: Iterable[Choice]) -> set[str]:
    """The Implementations that take another's place. The store may have them already."""
    return {
        name
        for choice in choices
        if choice.expected and choice.value
        for name in set(choice.value.values()).difference(choice.expected.value.values())
    }

"""What a publication depends on in the store, for a saved upload and for a diff id alike."""

from collections.abc import Sequence
from typing import TypeVar

import msgspec
from blake3 import blake3

from ...cas.refs import Ref, Refs
from ..state.implementations import ImplementationLookup, choice_name, contract_of
from ..state.session import Session
from .checker_plan import authored_stages
from .comparison import Comparison
from .contract_users import possible_users, problems_using
from .step import Step

T = TypeVar("T")


class RunStart:
    """The store as it would be without the caller's operations under the diff id `run`. None leaves none out."""

    def __init__(self, session: Session, run: str | None = None) -> None:
        self._session, self._run = session, run
        self._in_run: dict[int, bool] = {}

    def ref(self, table: Refs[T], ref: Ref[T] | None) -> Ref[T] | None:
        if ref is None or self._run is None:
            return ref
        return next((each for each in table.history(ref) if not self._is_in_run(each.operation)), None)

    def value(self, table: Refs[T], ref: Ref[T] | None) -> T | None:
        ref = self.ref(table, ref) if self._run else ref
        return None if ref is None else ref.value

    def _is_in_run(self, number: int) -> bool:
        if number not in self._in_run:
            operations = self._session.store.operations
            # The operation of the open transaction is logged only as it commits, and belongs to the run.
            entry = operations.get(number) if number <= operations.last_id() else None
            self._in_run[number] = entry is None or (
                entry.user == self._session.user and entry.details.get("diff_id") == self._run
            )
        return self._in_run[number]


def observed_checkers(
    comparison: Comparison,
    steps: Sequence[Step],
    start: RunStart,
    known: set[str] | None = None,
    *,
    with_judged: bool = True,
) -> dict[str, str]:
    """A digest for each Contract whose checkers these steps would replace, or would take from the store.

    Each key is a word and the Contract's id. Keys in `known` are left out, and the others are added to it.
    """
    session, owner, tables = comparison.session, comparison.owner, comparison.session.tables
    known = set() if known is None else known
    special = [step for step in steps if not step.is_plain]
    own = (each for step in special for each in step.problem.mechanisms)
    authored = authored_stages([*comparison.package.root.mechanisms.own, *own])
    authored = {contract: stages for contract, stages in authored.items() if f"replaces {contract}" not in known}
    pinning = (step.problem for step in special if step.problem.pins_contract)
    pinned = {each for problem in pinning if (each := contract_of(problem.task)) and f"pins {each}" not in known}
    if not authored and not pinned:
        return {}
    known.update([f"replaces {each}" for each in authored], [f"pins {each}" for each in pinned])
    latest = tables.implementations.get_many(choice_name(each, owner) for each in {*authored, *pinned})
    before = {name.partition("/")[0]: start.value(tables.implementations, ref) for name, ref in latest.items()}

    changed = [contract for contract, stages in authored.items() if before.get(contract) != stages]
    judged: dict[str, list[str]] = {}
    if with_judged and changed:
        found = tables.mechanisms.get_many(changed)
        if stored := {name for name, ref in found.items() if start.ref(tables.mechanisms, ref)}:
            problems = filter(None, (start.ref(tables.problems, ref) for ref in possible_users(session, owner, stored)))
            for contract, ref in problems_using(problems, owner, stored):
                judged.setdefault(contract, []).append(ref.name)
    facts: dict[str, object] = {
        f"replaces {each}": (before.get(each), judged.get(each))
        for each in changed
        if before.get(each) or each in judged
    }
    lookup = ImplementationLookup(session)
    for contract in pinned:
        if stages := before.get(contract) or lookup.lender_choice(contract, owner):
            facts[f"pins {contract}"] = stages
    return {key: digest_of(fact) for key, fact in facts.items()}


def digest_of(value: object) -> str:
    return blake3(msgspec.json.encode(value)).hexdigest(16)

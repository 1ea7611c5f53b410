"""The store's mechanisms, as far as an export needs to know them."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from ...cas.errors import damaged
from ..model.records import MechanismState
from ..model.task import Task
from ..package.mechanism import ID_PREFIXES
from ..state.session import Session


class Catalogue:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._states: dict[str, MechanismState | None] = {}
        self._documents: dict[str, bytes] = {}

    def read_ahead(self, tasks: Iterable[Task], *, with_documents: bool) -> None:
        """Read all that these tasks use in a few queries, and forget what earlier tasks used."""
        self._states, self._documents = {}, {}
        names = {name for task in tasks for name in (*task.skills, task.verifier_contract) if name}
        if with_documents:
            names |= {each for name in names for ids in self.implementations(name).values() for each in ids}
        while names:
            found = {name: ref.value for name, ref in self._session.tables.mechanisms.get_many(names).items()}
            self._states |= dict.fromkeys(names) | found
            names = {name for state in found.values() for name in state.uses} - self._states.keys()
        if with_documents:
            states = (each for each in self._states.values() if each and each.kind != "skill")
            self._documents = self._session.store.objects.read_small({each.content_hash for each in states})

    def find(self, name: str) -> MechanismState | None:
        if name not in self._states:
            self._states[name] = self._session.tables.mechanisms.value(name)
        return self._states[name]

    def __getitem__(self, name: str) -> MechanismState:
        if (state := self.find(name)) is None:
            raise damaged(f"The record of {name}")
        return state

    def held(self, names: Iterable[str]) -> tuple[str, ...]:
        """The ids among `names` whose content the store has. The others are hosted ids, which can only be pinned."""
        return tuple(name for name in names if self.find(name))

    def implementations(self, contract: str) -> dict[str, list[str]]:
        """The ids of all Implementations that were ever published for a Contract, by stage key."""
        return self._implementations.get(contract, {})

    @cached_property
    def _implementations(self) -> dict[str, dict[str, list[str]]]:
        found: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for ref in self._session.tables.mechanisms.scan(after=ID_PREFIXES["verifier_implementation"]):
            if ref.value.kind == "verifier_implementation":
                found[ref.value.uses[0]].setdefault(ref.value.title, []).append(ref.name)
        return found

    def document(self, name: str) -> bytes:
        address = self[name].content_hash
        return self._documents.get(address) or self._session.store.objects.read(address)

    def protocol_of(self, contract: str | None) -> str | None:
        """The protocol to write beside a Contract. A folder holds only one, so of several this is the first."""
        return next(iter(self.held(self[contract].uses)), None) if contract and self.find(contract) else None

    def review_skills(self, contract: str | None) -> tuple[str, ...]:
        protocol = self.protocol_of(contract)
        return self.held(self[protocol].uses) if protocol else ()

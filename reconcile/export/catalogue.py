"""The store's mechanisms, as far as an export needs to know them."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

from ...cas.errors import damaged
from ..model.records import MechanismState
from ..package.mechanism import ID_PREFIXES
from ..state.session import Session

REMEMBERED = 1024


class Catalogue:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.find = lru_cache(REMEMBERED)(session.tables.mechanisms.value)

    def __getitem__(self, name: str) -> MechanismState:
        if (state := self.find(name)) is None:
            raise damaged(f"The record of {name}")
        return state

    def held(self, names: Iterable[str]) -> tuple[str, ...]:
        """The ids among `names` whose content the store has. The others are hosted ids, which can only be pinned."""
        return tuple(name for name in names if self.find(name))

    @cached_property
    def implementations(self) -> dict[tuple[str, str], list[str]]:
        """The ids of all Implementations that were ever published, by Contract id and stage key."""
        found, prefix = defaultdict(list), ID_PREFIXES["verifier_implementation"]
        for ref in self.session.tables.mechanisms.scan(after=prefix):
            if ref.value.kind == "verifier_implementation":
                found[ref.value.uses[0], ref.value.title].append(ref.name)
        return found

    def document(self, name: str) -> bytes:
        return self.session.store.objects.read(self[name].content_hash)

    def protocol_of(self, contract: str | None) -> str | None:
        """The protocol to write beside a Contract. A folder holds only one, so of several this is the first."""
        return next(iter(self.held(self[contract].uses)), None) if contract and self.find(contract) else None

    def review_skills(self, contract: str | None) -> tuple[str, ...]:
        protocol = self.protocol_of(contract)
        return self.held(self[protocol].uses) if protocol else ()

"""Who needs a damaged object."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

import msgspec

from ...cas.errors import TfpCasError
from ...cas.ref_versions import DELETED
from ...cas.refs import Refs
from ..state.kinds import MECHANISM, PROBLEM, PROPOSAL, SUBMISSION, UPLOAD, Kind
from ..state.session import Session

T = TypeVar("T")


class Dependents:
    """Each attribute goes from an address to the names of those that need it."""

    def __init__(self, session: Session, addresses: set[str]) -> None:
        self._session, self._addresses = session, addresses
        self.revisions: dict[str, set[tuple[str, int]]] = defaultdict(set)
        self.mechanisms: dict[str, set[str]] = defaultdict(set)
        self.uploads: dict[str, set[str]] = defaultdict(set)
        self.proposals: dict[str, set[str]] = defaultdict(set)
        self.submissions: dict[str, set[str]] = defaultdict(set)
        if addresses:
            self._find_revisions(self._find_mechanisms())
            self._find_holders(UPLOAD, self.uploads)
            self._find_holders(PROPOSAL, self.proposals)
            self._find_holders(SUBMISSION, self.submissions)

    def _find_mechanisms(self) -> dict[str, set[str]]:
        """The addresses that a Problem needs through each id that it might pin."""
        through: dict[str, set[str]] = defaultdict(set)
        mechanisms = list(self._values(self._session.tables.mechanisms))
        # Each kind uses only those before it, except that an Implementation names the Contract that it serves.
        order = ["skill", "review_protocol", "verifier_contract", "verifier_implementation"]
        for name, mechanism in sorted(mechanisms, key=lambda each: order.index(each[1].kind)):
            held = self._addresses.intersection(MECHANISM.needs(mechanism).public)
            for address in held:
                self.mechanisms[address].add(name)
            if mechanism.kind == "verifier_implementation":
                through[mechanism.uses[0]] |= held
            else:
                through[name] |= held.union(*(through[used] for used in mechanism.uses))
        return through

    def _find_revisions(self, through: dict[str, set[str]]) -> None:
        for slug, state in self._values(self._session.tables.problems):
            needs = PROBLEM.needs(state)
            pinned = [through[name] for kind, name in needs.refs if kind == MECHANISM.name]
            for address in self._addresses.intersection([*needs.public, *needs.private]).union(*pinned):
                self.revisions[address].add((slug, state.revision.number))

    def _find_holders(self, kind: Kind[T], holders: dict[str, set[str]]) -> None:
        store = self._session.store
        for name, record in self._values(kind.refs(store), only_current=True):
            with suppress(TfpCasError):
                for address in filter(self._addresses.__contains__, kind.needs(record).addresses(store.objects)):
                    holders[address].add(name)

    def _values(self, table: Refs[T], *, only_current: bool = False) -> Iterator[tuple[str, T]]:
        """Passes over what cannot be read, which has been reported already."""
        with suppress(TfpCasError):
            for page in self._session.store.version_pages():
                for each in page:
                    wanted = each.kind == table.kind and (each.current == each.version or not only_current)
                    if wanted and each.is_sound and each.value != DELETED:
                        with suppress(msgspec.DecodeError):
                            yield each.name, table.decoder.decode(each.value)

"""What a pull does to a clone's Problems: the counts for its report, and the totals that `status` shows."""

from collections.abc import Mapping, Sequence

from msgspec import Raw

from ...cas.rewind import Undone
from ...cas.store import Store
from ..model.records import ProblemState
from ..model.task import decode_task, fingerprint_of
from ..state import kinds
from ..state.published_bytes import PublishedBytes


class Tally:
    def __init__(self, store: Store) -> None:
        self._store, self._decode = store, kinds.PROBLEM.refs(store).decoder.decode
        # By slug, a hash of the Problem's latest record among those that were undone, and among those received.
        self._undone: dict[str, int] = {}
        self._received: dict[str, int] = {}
        self._made: set[str] = set()
        self._counted = PublishedBytes(store)

    @property
    def added(self) -> int:
        return len(self._made - self._undone.keys())

    @property
    def changed(self) -> int:
        return sum(self._undone.get(slug) != record for slug, record in self._received.items()) - self.added

    @property
    def removed(self) -> list[str]:
        return sorted(self._undone.keys() - self._received.keys())

    def add(self, slug: str, encoded: Raw, state: ProblemState, earlier: ProblemState | None) -> bool:
        """Count a Problem's next record. Returns whether its revision matches its fingerprint."""
        self._received[slug] = hash(bytes(encoded))
        if earlier is None:
            self._made.add(slug)
        self._count_revision(state, earlier)
        return fingerprint_of(bytes(state.revision.task)) == state.revision.fingerprint

    def undo(self, newest_first: Sequence[Undone]) -> None:
        for version, earlier in newest_first:
            self._undone.setdefault(version.name, hash(version.value))
            self._count_revision(self._decode(version.value), self._decode(earlier) if earlier else None)
        self.add_up({}, sign=-1)

    def add_up(self, sizes: Mapping[str, int], sign: int = 1) -> None:
        """Bring the store's totals up to date, once it has the objects. `sizes` saves looking some of them up."""
        counted, self._counted = self._counted, PublishedBytes(self._store)
        counted.measure(sizes)
        self._store.counters.add_each(
            {"revisions": sign * counted.revisions, "published_bytes": sign * counted.total()}
        )

    def _count_revision(self, state: ProblemState, earlier: ProblemState | None) -> None:
        if earlier is None or earlier.revision.number != state.revision.number:
            self._counted.add(decode_task(state.revision.task))

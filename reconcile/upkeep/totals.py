"""Count again, from the revisions, the two totals that publications keep: `revisions` and `published_bytes`."""

from collections import Counter
from collections.abc import Mapping

from ...cas.audit import Audit
from ...cas.store import Store
from ..model.task import Task
from ..state.published_bytes import PublishedBytes


class PublishedTotals:
    """A revision does not say which of its mechanisms were only pinned, and those add no bytes. So the total of bytes
    is known only to lie between that of the files, and that of the files and all of their mechanisms.
    """

    SUBJECT = "published totals"

    def __init__(self, store: Store, audit: Audit) -> None:
        self._store, self._audit = store, audit
        self._kept, self._horizon = Counter[str](), 0
        with audit.surviving("totals", "damaged_index"), store.reading():
            self._kept, self._horizon = store.counters.totals(), store.last_version()
        self._counted = PublishedBytes(store)

    def add(self, version: int, task: Task) -> None:
        """Count the revision that this version begins, unless it was published after the totals were read."""
        if version <= self._horizon:
            self._counted.add(task)

    def end_page(self, sizes: Mapping[str, int]) -> None:
        """`sizes` has those of the objects that the page's versions need, by address."""
        self._counted.measure(sizes)

    def check(self) -> None:
        """Only when all else is sound, since a revision that cannot be read has not been counted."""
        if not self._audit.faults and self._corrections():
            self._audit.add("damaged_index", self.SUBJECT, "The revisions or bytes that `status` shows are wrong.")

    def repair(self) -> None:
        """Inside a transaction. It adds the difference, so publications since the count are kept."""
        for name, amount in self._corrections().items():
            self._store.counters.add(name, amount)

    def _corrections(self) -> dict[str, int]:
        counted, most = self._counted, self._counted.total()
        amounts = {"revisions": counted.revisions - self._kept["revisions"]}
        if not counted.of_files <= self._kept["published_bytes"] <= most:
            amounts["published_bytes"] = most - self._kept["published_bytes"]
        return {name: amount for name, amount in amounts.items() if amount}

"""Count again, from the revisions, the two totals that publications keep: `revisions` and `published_bytes`."""

from collections import Counter

from ...cas.audit import Audit
from ...cas.store import Store
from ..model.task import Task
from ..state.kinds import MECHANISM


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
        self._revisions = self._file_bytes = 0
        self._statements: Counter[str] = Counter()
        self._mechanisms: Counter[str] = Counter()

    def add(self, version: int, task: Task) -> None:
        """Count the revision that this version begins, unless it was published after the totals were read."""
        if version <= self._horizon:
            self._revisions += 1
            self._file_bytes += sum(each.size_bytes for each in task.bindings if each.url is None)
            self._statements[task.statement] += 1
            self._mechanisms.update(filter(None, (*task.skills, task.verifier_contract)))

    def end_page(self) -> None:
        found = self._store.objects.locate(self._statements)
        self._file_bytes += sum(each.size * self._statements[address] for address, each in found.items())
        self._statements.clear()

    def check(self) -> None:
        """Only when all else is sound, since a revision that cannot be read has not been counted."""
        if not self._audit.faults and self._corrections():
            self._audit.add("damaged_index", self.SUBJECT, "The revisions or bytes that `status` shows are wrong.")

    def repair(self) -> None:
        """Inside a transaction. It adds the difference, so publications since the count are kept."""
        for name, amount in self._corrections().items():
            self._store.counters.add(name, amount)

    def _corrections(self) -> dict[str, int]:
        known = MECHANISM.refs(self._store).get_many(self._mechanisms)
        most = self._file_bytes + sum(ref.value.size_bytes * self._mechanisms[name] for name, ref in known.items())
        amounts = {"revisions": self._revisions - self._kept["revisions"]}
        if not self._file_bytes <= self._kept["published_bytes"] <= most:
            amounts["published_bytes"] = most - self._kept["published_bytes"]
        return {name: amount for name, amount in amounts.items() if amount}

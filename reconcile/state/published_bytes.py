"""Count, from stored revisions, the bytes that they would take if each had its own copy of all that it pins."""

from collections import Counter
from collections.abc import Mapping

from ...cas.store import Store
from ..model.task import Task
from .kinds import MECHANISM


class PublishedBytes:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.revisions = 0
        # The bytes of the reference files, and of the statements that have been measured.
        self.of_files = 0
        self._statements: list[str] = []
        self._mechanisms: list[str | None] = []
        self._uses: Counter[str | None] = Counter()

    def add(self, task: Task) -> None:
        """Count one revision. Call `measure` before reading a total."""
        self.revisions += 1
        for each in task.bindings:
            if each.url is None:
                self.of_files += each.size_bytes
        self._statements.append(task.statement)
        self._mechanisms += (*task.skills, task.verifier_contract)

    def measure(self, sizes: Mapping[str, int]) -> None:
        """Take in the revisions added since the last call. `sizes`, by address, saves looking those objects up."""
        found = self._store.objects.locate(set(self._statements).difference(sizes))
        sizes = {**sizes, **{address: each.size for address, each in found.items()}}
        self.of_files += sum([sizes.get(address, 0) for address in self._statements])
        self._uses.update(self._mechanisms)
        self._statements, self._mechanisms = [], []

    def total(self) -> int:
        """The bytes of the files, the Skills and the Contracts."""
        known = MECHANISM.refs(self._store).get_many(filter(None, self._uses))
        return self.of_files + sum(ref.value.size_bytes * self._uses[name] for name, ref in known.items())

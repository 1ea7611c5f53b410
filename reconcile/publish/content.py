"""Store the files of a publication's Problems, and add them to the store's totals."""

from ...cas.blob import Blob
from ..model.task import decode_task
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..state.session import Session


class ContentWriter:
    """Gathers files until `store` is called. Use it inside a transaction."""

    def __init__(self, session: Session, package: Package) -> None:
        self._store, self._opener = session.store, package.tree.open
        self._sizes = {name: each.size for name, each in package.mechanisms.items()}
        root = package.root.mechanisms
        self._inherited_size = self._size_of(*root.skill_ids, root.contract_id)
        # What fsck has found damaged. Even a package of noops holds the right bytes for it.
        self.damaged = self._store.objects.known_damaged()
        self._public = [
            blob for each in package.mechanisms.values() for blob in each.blobs if blob.address in self.damaged
        ]
        self._sealed: list[Blob] = []
        self._revisions = self._published_bytes = 0

    def add_revision(self, problem: CompiledProblem) -> None:
        """Its published bytes are what it would take if it kept its own copy of its files, Skills and Contract."""
        self._public.append(problem.statement)
        self._public += problem.references
        size = problem.statement.size
        for blob in problem.references:
            size += blob.size
        if problem.sealed:
            self._sealed += problem.sealed.values()
            size += sum(blob.size for blob in problem.sealed.values())
        if problem.only_inherits:
            size += self._inherited_size
        else:
            task = decode_task(problem.task)
            size += self._size_of(*task.skills, task.verifier_contract)
        self._revisions += 1
        self._published_bytes += size

    def add_if_damaged(self, problem: CompiledProblem) -> None:
        self._public += [blob for blob in (problem.statement, *problem.references) if blob.address in self.damaged]
        self._sealed += [blob for blob in problem.sealed.values() if blob.address in self.damaged]

    def store(self) -> None:
        if self._public:
            self._store.objects.put(self._public, self._opener, public=True)
        if self._sealed:
            self._store.objects.put(self._sealed, self._opener)
        self._store.counters.add_each({"revisions": self._revisions, "published_bytes": self._published_bytes})
        self._public, self._sealed, self._revisions, self._published_bytes = [], [], 0, 0

    def _size_of(self, *mechanism_ids: str | None) -> int:
        return sum(self._sizes.get(name or "", 0) for name in mechanism_ids)

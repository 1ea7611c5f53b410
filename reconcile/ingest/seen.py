"""The slugs that an ingest has accepted, each a ref, so that a batch looks up only its own."""

from collections.abc import Collection, Sequence

from blake3 import blake3
from msgspec import Struct

from ...cas.operations import Operation
from ...cas.refs import Ref, Swap
from ...cas.store import Store
from ..package.compiled import CompiledProblem

_KIND = "seen"


class Seen(Struct, array_like=True, gc=False):
    line: int
    content: str
    # Whether this ingest created the Problem.
    created: bool


def content_of(problem: CompiledProblem) -> str:
    """A hash of all that a reconciliation compares."""
    compared = problem.fingerprint, problem.structure, problem.priority_weight, len(problem.title), problem.title
    return blake3(f"{' '.join(map(str, compared))}{problem.summary}".encode()).hexdigest(10)


class SeenSlugs:
    """What is known of one batch's slugs. It is read from `stores`, and saved to the last of them."""

    def __init__(self, stores: Sequence[Store], began: int, slugs: Collection[str]) -> None:
        self._prefix = f"{began}/"
        self._new: dict[str, Seen] = {}
        self._saved: dict[str, Ref[Seen]] = {}
        self.by_slug: dict[str, Seen] = {}
        for store in stores:
            self._refs = store.refs(_KIND, Seen)
            self._saved = self._refs.get_many([self._prefix + slug for slug in slugs])
            self.by_slug.update((name.removeprefix(self._prefix), ref.value) for name, ref in self._saved.items())

    def add(self, slug: str, seen: Seen) -> None:
        self.by_slug[slug] = self._new[self._prefix + slug] = seen

    def save(self, operation: Operation) -> None:
        self._refs.swap(operation, [Swap(name, self._saved.get(name), seen) for name, seen in self._new.items()])

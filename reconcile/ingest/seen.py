"""The slugs that an ingest has met. Each is a ref, so that a batch looks up only its own."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice, takewhile

from blake3 import blake3

from ...cas.operations import Operation
from ...cas.refs import Ref, Swap
from ...cas.store import Store
from ..model.ingest_records import Seen
from ..package.compiled import CompiledProblem
from ..state import kinds
from ..state.session import Session
from .position import Position

_READ_TOGETHER = 1000


def content_of(problem: CompiledProblem) -> str:
    """A hash of all that a reconciliation compares."""
    head = f"{problem.fingerprint} {problem.structure} {problem.priority_weight} {len(problem.title)}"
    return blake3(f"{head} {problem.title}{problem.summary}".encode()).hexdigest(10)


class SeenSlugs:
    """What is known of one batch's slugs. It is read from `stores`, and saved to the last of them."""

    def __init__(self, stores: Sequence[Store], began: int, slugs: Collection[str]) -> None:
        self._prefix = f"{began}/"
        self._new: dict[str, Seen] = {}
        self._saved: dict[str, Ref[Seen]] = {}
        self.met: dict[str, Seen] = {}
        for store in stores:
            self._refs = kinds.SEEN.refs(store)
            self._saved = self._refs.get_many([self._prefix + slug for slug in slugs])
            self.met.update((name.removeprefix(self._prefix), ref.value) for name, ref in self._saved.items())
        self.accepted = {slug: seen for slug, seen in self.met.items() if seen.content}

    def add(self, slug: str, seen: Seen) -> None:
        self.met[slug] = self._new[self._prefix + slug] = seen
        if seen.content:
            self.accepted[slug] = seen

    def save(self, operation: Operation) -> None:
        self._refs.swap(operation, [Swap(name, self._saved.get(name), seen) for name, seen in self._new.items()])


def absent_slugs(session: Session, campaign: str, position: Position, stores: Sequence[Store]) -> list[str]:
    """The Campaign's open Problems that the cursor accepted before a restart, and has not met since.

    `stores` hold the slugs that it has met since.
    """
    absent: set[str] = set()
    for began in position.began_before:
        slugs = _accepted(session.store, began)
        while some := set(islice(slugs, _READ_TOGETHER)):
            gone = some.difference(SeenSlugs(stores, position.began, some).met, absent)
            states = ((name, ref.value) for name, ref in session.tables.problems.get_many(gone).items())
            absent.update(name for name, each in states if each.status == "open" and each.campaign == campaign)
    return sorted(absent)


def _accepted(store: Store, began: int) -> Iterator[str]:
    prefix = f"{began}/"
    refs = takewhile(lambda ref: ref.name.startswith(prefix), kinds.SEEN.refs(store).scan(after=prefix))
    return (ref.name.removeprefix(prefix) for ref in refs if ref.value.content)

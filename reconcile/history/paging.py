"""Cut a long list into pages: at a number of results, or where a bound on the work of one page is met."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Generic, TypeVar

from msgspec import Struct

from ...cas.errors import usage_error
from ...cas.pages import in_pages
from ...cas.ref_pages import by_last_change
from ...cas.refs import Ref, Refs
from ..state.session import Session
from .places import Place, written

T = TypeVar("T")
U = TypeVar("U")

PAGE_LENGTH = 50
# Work is counted in records read. It is not timed, since the place at which a page stops is shown to its reader, and
# must not depend on what is hidden from them.
WORK_PER_PAGE = 2400
_BATCH_LENGTH = 100


class Batch(Struct, Generic[T]):
    """Records that were read together, each under its place in the list. `end` is the place that reading reached."""

    records: dict[Place, T]
    end: Place
    work: int


class Page(Struct, Generic[T]):
    """`next` is the place to go on after, or null at the end of the list.

    With `cut_short`, the page met the bound on its work before it was full, so even an empty page may have a `next`.
    """

    items: list[T]
    next: str | None
    cut_short: bool = False


def first_of(stream: Iterator[T], limit: int | None) -> tuple[list[T], bool]:
    """At most `limit` items, and whether there are more. None is no limit."""
    if limit is not None and limit < 1:
        raise usage_error("A limit must be at least 1.")
    # islice takes no number past the machine's word.
    return list(islice(stream, limit and min(limit, 2**31))), next(stream, None) is not None


def one_page(
    session: Session,
    batches: Iterable[Batch[T]],
    pick: Callable[[dict[Place, T]], dict[Place, U]],
    *,
    length: int = PAGE_LENGTH,
    share: float = 1,
) -> Page[U]:
    """`pick` returns what belongs on the page, of one batch's records. `share` is this list's part of the work."""
    found: dict[Place, U] = {}
    work = 0
    for batch in batches:
        found |= pick(batch.records) if batch.records else {}
        work += batch.work
        if len(found) > length:
            return Page(list(found.values())[:length], written(session, list(found)[length - 1]))
        if work >= WORK_PER_PAGE * share:
            return Page(list(found.values()), written(session, batch.end), cut_short=True)
    return Page(list(found.values()), None)


def those_that(test: Callable[[T], object]) -> Callable[[dict[Place, T]], dict[Place, T]]:
    """A `pick` for `one_page` that takes or leaves each record by itself."""
    return lambda records: {place: each for place, each in records.items() if test(each)}


def in_batches(items: Iterable[T]) -> Iterator[list[T]]:
    return in_pages(items, _BATCH_LENGTH)


def in_parts(fetch: Callable[[T | None, int], Sequence[T]]) -> Iterator[T]:
    """A whole list, fetched only as far as it is read. `fetch` gets the last item so far, and how many to return."""
    part = fetch(None, WORK_PER_PAGE)
    yield from part
    while len(part) == WORK_PER_PAGE:
        yield from (part := fetch(part[-1], WORK_PER_PAGE))


def changed_refs(session: Session, table: Refs[T], past: int, *, newest_first: bool) -> Iterator[Batch[Ref[T]]]:
    """Refs in the order of their last change, from the one past that version. No place has a hidden ref's name."""

    def fetch(last: tuple[int, str] | None, limit: int) -> list[tuple[int, str]]:
        return by_last_change(session.store, table.kind, last[0] if last else past, limit, newest_first=newest_first)

    for batch in in_batches(in_parts(fetch)):
        refs = table.get_many(name for _, name in batch)
        records = {Place(version=version): refs[name] for version, name in batch if name in refs}
        yield Batch(records, Place(version=batch[-1][0]), len(batch))

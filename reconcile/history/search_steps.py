"""Search a large store through its cache, a batch at a time, from any place.

Problems come in the order of their last change, so one that changes during a search is still ahead of it.
"""

from collections.abc import Callable, Iterator

from ..model.records import ProblemState
from ..state.access import Access
from ..state.session import Session
from .paging import Batch, in_batches
from .places import Place
from .search import WORK_TO_SEARCH_A_PROBLEM, Scope
from .search_cache import SECTION_VERSIONS, SearchCache, Section
from .walking import Problem

_PART = "v"
# Up to this many Problems are read one by one, within one page's work.
_FEW_PROBLEMS = 700
# So are more, if the cache has this many versions of other records for each of them.
_VERSIONS_PER_PROBLEM = 40
# What reading a section costs, in records read.
_WORK_PER_SECTION, _WORK_PER_GROUP, _BYTES_PER_RECORD = 10, 5, 10_000


def is_worth_the_cache(session: Session, campaign: str | None) -> bool:
    store, table = session.store, session.tables.problems
    count = (table.count(campaign) if campaign else None) or store.counters.total(f"refs.{table.kind}")
    return count > max(_FEW_PROBLEMS, store.last_version() // _VERSIONS_PER_PROBLEM)


def candidate_batches(
    session: Session,
    access: Access,
    text: str,
    campaign: str | None,
    after: Place,
    passes: Callable[[ProblemState], bool],
) -> Iterator[Batch[Problem]]:
    """Every Problem that the caller may list, that `passes` and that holds the text, and some that do not."""
    scope, cache = Scope(session, access, campaign), SearchCache(session)
    start = after.version if after.part == _PART else 0
    for first, saved in cache.sections_from(start):
        work_to_make = 0 if saved else min(SECTION_VERSIONS, session.store.last_version() - first)
        if work_to_make and first > start:
            # A page stops here if it cannot afford the section. The next one starts with it, and so must make it.
            yield Batch({}, Place(_PART, first), work_to_make)
            work_to_make = 0
        section = saved or cache.make(first)
        refs = scope.read(scope.slugs_holding(section, text, passes))
        # One that has changed since is found again in a later section, unless this is the last.
        is_last = section.last_version < first + SECTION_VERSIONS
        current = [ref for ref in refs if start < ref.version and (is_last or ref.version <= section.last_version)]
        current.sort(key=lambda ref: ref.version)
        for batch in in_batches(current):
            records = {Place(_PART, min(ref.version, section.last_version), ref.name): ref for ref in batch}
            yield Batch(records, next(reversed(records)), len(batch) * WORK_TO_SEARCH_A_PROBLEM)
        if is_last:
            return
        work = work_to_make + _work_to_read(section) + len(refs) - len(current)
        yield Batch({}, Place(_PART, section.last_version), work)


def percent_covered(session: Session, place: Place) -> int:
    """In whole sections, since it must not tell how many versions there are."""
    return min(99, 100 * (place.version // SECTION_VERSIONS) // (session.store.last_version() // SECTION_VERSIONS + 1))


def _work_to_read(section: Section) -> int:
    return _WORK_PER_SECTION + _WORK_PER_GROUP * len(section.groups) + len(section.data) // _BYTES_PER_RECORD

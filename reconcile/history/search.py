"""`search`: the Problems whose slug, title, summary or statement holds some text."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from msgspec.structs import asdict

from ...cas.errors import usage_error
from ...cas.refs import Ref
from ..model.records import ProblemState
from ..model.reports import Report
from ..state.access import Access
from ..state.lookup import find_campaign
from ..state.session import Session
from .folding import folded, in_one_line
from .listing import ListedProblem, listed
from .paging import first_of, in_batches
from .search_cache import SearchCache, Section, statements_of

SearchedField = Literal["statement", "title", "summary", "slug"]

# In records read: its own, and its statement.
WORK_TO_SEARCH_A_PROBLEM = 3
_CONTEXT_LENGTH = 40


class FoundProblem(ListedProblem, gc=False):
    """`excerpt` is the first match in `field`, with the text around it on one line. `mark` spans the match."""

    field: SearchedField
    excerpt: str
    mark: tuple[int, int]


class SearchReport(Report):
    """If a limit cut the list short, `next` is the slug to go on after."""

    problems: list[FoundProblem]
    next: str | None = None


class Scope:
    """The Problems that one search covers: those that `ls` would list, in one Campaign or in the whole store."""

    def __init__(self, session: Session, access: Access, campaign: str | None) -> None:
        self._tables, self._access, self._campaign = session.tables, access, campaign
        self._is_clone = session.origin is not None
        if campaign is not None:
            find_campaign(session, campaign)

    def slugs_holding(
        self, section: Section, text: str, passes: Callable[[ProblemState], bool] = lambda _: True
    ) -> Iterator[str]:
        """It may also give Problems that held the text, or were covered, before their last change."""

        def is_searched(state: ProblemState) -> bool:
            # A pull may have removed a Campaign since the section was made.
            is_gone = self._is_clone and state.campaign and not self._tables.campaigns.get(state.campaign)
            return not is_gone and self._covers(state) and passes(state)

        return section.slugs_holding(folded(text).encode(errors="backslashreplace"), is_searched)

    def read(self, slugs: Iterable[str]) -> list[Ref[ProblemState]]:
        """Those of these that it covers now, in slug order."""
        return [ref for _, ref in sorted(self._tables.problems.get_many(slugs).items()) if self._covers(ref.value)]

    def _covers(self, state: ProblemState) -> bool:
        is_named = self._campaign is not None
        return self._campaign in (None, state.campaign) and self._access.sees_problem(state, listing=not is_named)


def search(session: Session, text: str, campaign: str | None, after: str, limit: int | None) -> SearchReport:
    page, has_more = first_of(stream_found(session, text, campaign, after), limit)
    return SearchReport(page, page[-1].slug if has_more else None)


def stream_found(session: Session, text: str, campaign: str | None, after: str) -> Iterator[FoundProblem]:
    """In slug order. It covers what `ls` would list, as it is now, and reads no reference file."""
    if not folded(text):
        raise usage_error("There is nothing to search for. Give a word or a phrase.")
    access, cache, slugs = Access(session), SearchCache(session), set[str]()
    scope = Scope(session, access, campaign)
    for first, saved in cache.sections_from(0):
        slugs.update(scope.slugs_holding(saved or cache.make(first), text))
    for batch in in_batches(sorted(slug for slug in slugs if slug > after)):
        yield from found_among(session, access, scope.read(batch), text)


def found_among(session: Session, access: Access, refs: list[Ref[ProblemState]], text: str) -> Iterator[FoundProblem]:
    """Those of these Problems that hold the text, in the same order. The caller must be allowed to see them all."""
    wanted = folded(text)
    for ref, statement in zip(refs, statements_of(session, [ref.value for ref in refs]), strict=True):
        state = ref.value
        texts: dict[SearchedField, str]
        texts = {"statement": statement, "title": state.title, "summary": state.summary, "slug": ref.name}
        for field, content in texts.items():
            if found := _excerpt(in_one_line(content), wanted):
                problem = asdict(listed(ref, access.visibility_of(state)))
                yield FoundProblem(**problem, field=field, excerpt=found[0], mark=found[1])
                break


def _excerpt(line: str, wanted: str) -> tuple[str, tuple[int, int]] | None:
    is_ascii = line.isascii()
    if (start := (line.lower() if is_ascii else folded(line)).find(wanted)) < 0:
        return None
    end = start + len(wanted)
    if not is_ascii:
        # Folding can change a text's length, so the match is placed by folding longer and longer starts of the line.
        places = range(1, len(line) + 1)
        start, last = (bisect_right(places, each, key=lambda n: len(folded(line[:n]))) for each in (start, end - 1))
        end = last + 1
    first, stop = max(0, start - _CONTEXT_LENGTH), end + _CONTEXT_LENGTH
    before = "…" * (first > 0) + line[first:start]
    return before + line[start:stop] + "…" * (stop < len(line)), (len(before), len(before) + end - start)

"""A Problem's history, its blame, and two of its revisions compared."""

from ..explained_diff import explained
from ..paging import part_of
from ..routing import Section
from ..visit import Page, Visit
from .problem import problem_page

section = Section()

_EVENTS_PER_PAGE = 25
_LINES_PER_PAGE = 1000


@section.page("/problems/{name}/history", for_guests=True)
def history(visit: Visit, name: str) -> Page:
    # One more than is shown, so that it is known whether another page follows.
    limit = (visit.number("page") or 1) * _EVENTS_PER_PAGE + 1
    log = visit.registry.log(name.partition("@")[0], limit=limit)
    events = part_of(visit, log.events or [], length=_EVENTS_PER_PAGE)
    revisions = {each.revision_number: each for each in log.revisions or ()}
    return problem_page(visit, name, "history", {"log": log}, events=events, revisions=revisions)


@section.page("/problems/{name}/blame", for_guests=True)
def blame(visit: Visit, name: str) -> Page:
    blamed = visit.registry.blame(name)
    lines = part_of(visit, blamed.lines, length=_LINES_PER_PAGE)
    return problem_page(visit, name, "blame", {"blamed": blamed}, lines=lines)


@section.page("/problems/{name}/compare", for_guests=True)
def compare(visit: Visit, name: str) -> Page:
    slug = name.partition("@")[0]
    after = visit.number("to") or visit.registry.show(name).revision.revision_number
    before = visit.number("from") or max(1, after - 1)
    diff = visit.registry.diff_revisions(f"{slug}@{before}", f"{slug}@{after}")
    return problem_page(visit, name, "compare", {"diff": diff}, before=before, after=after, drawn=explained(diff))

"""The operation log, and what one operation did."""

from ..explained_diff import explained
from ..paging import part_of
from ..routing import Section
from ..visit import Page, Visit

section = Section()


@section.page("/activity")
def activity(visit: Visit) -> Page:
    return Page("activity", {"activity": visit.registry.activity_page(before=visit.number("before"))})


@section.page("/activity/{number:int}")
def operation(visit: Visit, number: int) -> Page:
    log = visit.registry.log(operation=number)
    diff = log.as_diff()
    values = {"drawn": diff and explained(diff), "events": part_of(visit, log.events or [])}
    return Page("operation", {"log": log}, values)

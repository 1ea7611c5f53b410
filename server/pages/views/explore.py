"""Explore, and a Campaign."""

import msgspec

from ....reconcile import PageFilters, Visibility, usage_error
from ..routing import Section
from ..visit import Page, Visit

section = Section()

_ARCHIVED_BY_STATUS = {"open": False, "archived": True, "any": None}


def filters_of(visit: Visit, *, managed: bool = False) -> PageFilters:
    """From the page's address. Archived work is left out unless it is asked for, or the page is for managing."""
    try:
        archived = _ARCHIVED_BY_STATUS[visit.query("status") or ("any" if managed else "open")]
        visibility = msgspec.convert(visit.query("visibility") or None, Visibility | None)
    except (KeyError, msgspec.ValidationError):
        raise usage_error("The address names a status or a visibility that does not exist.") from None
    return PageFilters(visit.query("q"), archived, visibility, visit.query("owner") or None, managed)


def listing(visit: Visit, template: str, filters: PageFilters) -> Page:
    problems = visit.registry.problems_page(filters, after=visit.query("after"))
    campaigns = visit.registry.campaigns_page(filters, after=visit.query("campaigns_after"))
    return Page(template, {"problems": problems, "campaigns": campaigns}, {"filters": filters})


@section.page("/", for_guests=True)
def explore(visit: Visit) -> Page:
    return listing(visit, "explore", filters_of(visit))


@section.page("/campaigns/{slug}", for_guests=True)
def campaign(visit: Visit, slug: str) -> Page:
    shown, filters = visit.registry.show_campaign(slug), filters_of(visit)
    if shown.campaign.status == "archived" and not visit.query("status"):
        filters = msgspec.structs.replace(filters, archived=None)
    problems = visit.registry.problems_page(filters, campaign=slug, after=visit.query("after"))
    return Page("campaign", {"shown": shown, "problems": problems}, {"filters": filters})


@section.page("/campaigns/{slug}/activity")
def campaign_activity(visit: Visit, slug: str) -> Page:
    activity = visit.registry.activity_page(campaign=slug, before=visit.number("before"))
    return Page("campaign_activity", {"activity": activity, "shown": visit.registry.show_campaign(slug)})

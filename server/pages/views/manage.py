"""Manage Campaigns & Problems: visibility, archiving, early release and revert."""

from functools import partial
from typing import cast

from ....reconcile import VisibilitySetting, counted
from ..explained_diff import explained
from ..routing import Section
from ..visit import Page, Redirect, Visit
from .explore import filters_of, listing
from .problem import problem_page

section = Section()


@section.page("/manage")
def manage(visit: Visit) -> Page:
    return listing(visit, "manage", filters_of(visit, managed=True))


@section.page("/campaigns/{slug}/manage")
def manage_campaign(visit: Visit, slug: str) -> Page:
    shown, filters = visit.registry.show_campaign(slug), filters_of(visit, managed=True)
    problems = visit.registry.problems_page(filters, campaign=slug, after=visit.query("after"))
    return Page("campaign_manage", {"shown": shown, "problems": problems}, {"filters": filters})


@section.page("/problems/{name}/manage")
def manage_problem(visit: Visit, name: str) -> Page:
    return problem_page(visit, name, "problem_manage", {})


@section.action
def set_visibility(visit: Visit) -> Redirect:
    setting = cast(VisibilitySetting, visit.text("setting"))
    done = visit.registry.visibility(visit.text("slug"), setting, campaign=_is_campaign(visit))
    limit = f", since its Campaign {done.limited_by} is" if done.limited_by else ""
    return visit.back(f"{done.slug} is {done.visibility}{limit}.")


@section.action
def archive(visit: Visit) -> Redirect:
    done = visit.registry.archive(visit.text("slug"), campaign=_is_campaign(visit))
    children = f", with {counted(done.archived_problems, 'Problem')}" if done.archived_problems else ""
    return visit.back(f"Archived {done.slug}{children}.")


@section.action
def restore(visit: Visit) -> Redirect:
    done = visit.registry.restore(visit.text("slug"), campaign=_is_campaign(visit))
    if done.kind == "campaign":
        return visit.back(f"Restored {done.slug}. Its archived Problems stay archived until you reopen them.")
    return visit.back(f"Reopened {done.slug}.")


@section.page("/problems/{name}/release")
def release_problem(visit: Visit, name: str) -> Page:
    return Page("release", {"scope": visit.registry.unseal(name)}, {"name": name, "kind": "problem"})


@section.page("/campaigns/{name}/release")
def release_campaign(visit: Visit, name: str) -> Page:
    return Page("release", {"scope": visit.registry.unseal(name, campaign=True)}, {"name": name, "kind": "campaign"})


@section.action
def release(visit: Visit) -> Redirect:
    name, is_campaign = visit.text("slug"), _is_campaign(visit)
    visit.registry.unseal(name, campaign=is_campaign, confirm=visit.text("scope_hash"), reason=visit.text("reason"))
    return Redirect(f"/{'campaigns' if is_campaign else 'problems'}/{name}", "The sealed inputs are released.")


@section.page("/problems/{name}/revert")
def revert_revision(visit: Visit, name: str) -> Page:
    return _revert_page(visit, name, None)


@section.page("/activity/{number:int}/revert")
def revert_operation(visit: Visit, number: int) -> Page:
    return _revert_page(visit, None, number)


def _revert_page(visit: Visit, name: str | None, operation: int | None) -> Page:
    replacing = bool(visit.query("replace_checker"))
    diff = visit.registry.revert(name, operation=operation, dry_run=True, replace_checker=replacing)
    return Page("revert", {"diff": diff}, {"name": name, "operation": operation, "drawn": explained(diff)})


@section.action
def revert(visit: Visit) -> Redirect:
    place, note, expected = visit.request.path_params, visit.text("note") or None, visit.required("diff_id")
    replacing = bool(visit.query("replace_checker"))
    run = partial(visit.registry.revert, place.get("name"), operation=place.get("number"), replace_checker=replacing)
    if note:
        # A diff's id covers its note, which was typed after the diff was drawn. So the id is taken again with the
        # note, and stands in for the form's only if the diff without it is then still the one that was read.
        noted = run(dry_run=True, note=note).diff_id
        if noted and run(dry_run=True).diff_id == expected:
            expected = noted
    done = run(expect=expected, note=note)
    return Redirect(f"/activity/{done.operation}" if done.operation else "/activity", "The revert is published.")


def _is_campaign(visit: Visit) -> bool:
    return visit.text("kind") == "campaign"

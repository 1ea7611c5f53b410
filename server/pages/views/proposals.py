"""Proposing a Problem, and deciding a proposal."""

from ..explained_diff import explained
from ..routing import Section
from ..visit import Page, Redirect, Visit
from .inbox import chosen_archive

section = Section()


@section.action
def propose(visit: Visit) -> Redirect:
    slug = visit.text("select").strip()
    with visit.files() as files:
        made = visit.registry.propose(chosen_archive(files), select=[slug] if slug else None)
    return Redirect(f"/inbox/proposals/{made.proposal.id}")


@section.page("/inbox/proposals/{name}")
def proposal(visit: Visit, name: str) -> Page:
    report = visit.registry.proposal(name)
    if report.proposal.status != "pending" or report.proposal.stale:
        return Page("proposal", {"report": report}, {"diff": None})
    diff = visit.registry.diff_proposal(name)
    return Page("proposal", {"report": report, "diff": diff}, {"drawn": explained(visit, diff)})


@section.action
def accept(visit: Visit) -> Redirect:
    done = visit.registry.accept(visit.text("id"), expect=visit.required("diff_id"))
    return Redirect(f"/problems/{done.proposal.slug}", "The proposal is accepted and published.")


@section.action
def decline(visit: Visit) -> Redirect:
    visit.registry.decline(visit.text("id"), visit.text("reason"))
    return Redirect("/inbox", "The proposal is declined.")


@section.action
def withdraw_proposal(visit: Visit) -> Redirect:
    visit.registry.withdraw_proposal(visit.text("id"))
    return visit.back("The proposal is withdrawn.")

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
        made = visit.registry.propose(chosen_archive(files), select=[slug] if slug else None, prepare=False)
    return Redirect(f"/inbox/proposals/{made.proposal.id}")


@section.page("/inbox/proposals/{name}")
def proposal(visit: Visit, name: str) -> Page:
    report = visit.registry.proposal(name)
    shown = report.proposal
    if shown.status == "pending" and not shown.stale:
        diff = visit.registry.diff_proposal(name)
    elif shown.status == "incomplete" and not report.errors and shown.proposer == visit.viewer.user:
        diff = visit.registry.preview_proposal(name)
    else:
        return Page("proposal", {"report": report}, {"diff": None})
    return Page("proposal", {"report": report, "diff": diff}, {"drawn": explained(diff)})


@section.action
def send_proposal(visit: Visit) -> Redirect:
    sent = visit.registry.prepare_proposal(visit.text("id"), expect=visit.required("expect"))
    return Redirect(f"/inbox/proposals/{sent.proposal.id}")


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

"""Proposals as text."""

from ...reconcile import ProposalReport, ShownProposal
from ..terminal import say, say_fields, say_store
from .findings import render_findings
from .reconciliation import render_reconciliation


def status_of(proposal: ShownProposal) -> str:
    return "pending, stale" if proposal.stale else proposal.status


def render_proposal(report: ProposalReport) -> None:
    proposal = report.proposal
    render_findings(report.errors, report.notes)
    if report.reconciliation:
        render_reconciliation(report.reconciliation)
    say(f"{proposal.id} is {status_of(proposal)}. {_meaning(proposal)}")
    if proposal.reason:
        say_fields({"reason": proposal.reason})
    for each in report.files:
        say(f"  {each.path}")
    say_store(report.store, aside=True)


def _meaning(proposal: ShownProposal) -> str:
    if proposal.stale:
        return f"{proposal.slug} has changed since, so {proposal.proposer} must propose it again."
    published = f"{proposal.slug}@{proposal.revision_number}"
    return {
        "incomplete": "Nobody else can see it. Finish the files, and propose them again.",
        "prepared": f"It was published as {published}, the private work of {proposal.proposer}.",
        "pending": f"Nothing changes until {proposal.owner}, if trusted, or an administrator accepts it.",
        "accepted": f"{proposal.decided_by} published it as {published}, with credit to {proposal.proposer}.",
        "declined": f"{proposal.decided_by} turned it down.",
        "withdrawn": f"{proposal.proposer} took it back.",
        "superseded": f"{proposal.proposer} has made a newer proposal for {proposal.slug}.",
    }[proposal.status]

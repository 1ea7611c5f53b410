from pathlib import Path
from typing import Annotated

import typer

from ...reconcile import ProposalReport, ProposalsReport, usage_error
from ..command import command, new_app
from ..invocation import Invocation
from ..render.proposal import render_proposal, status_of
from ..terminal import say, say_store

app = new_app()


def _render(report: ProposalsReport) -> None:
    if len(report.proposals) == 1 and (report.files or report.errors):
        render_proposal(ProposalReport(report.proposals[0], report.errors, files=report.files, store=report.store))
        return
    for each in report.proposals:
        reason = f"  ({each.reason})" if each.reason else ""
        say(f"{each.id}  {status_of(each):<10}  {each.created_at}  {each.proposer}  {each.slug or '(no slug)'}{reason}")
    if not report.proposals:
        say("No proposals.")
    say_store(report.store, aside=True)


@command(app, _render)
def proposals(
    cli: Invocation,
    proposal_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Show only this one, with its errors and files.")
    ] = None,
    save: Annotated[Path | None, typer.Option(metavar="DIR", help="Write its files to this new folder.")] = None,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take it back, if you made it.")] = False,
) -> ProposalsReport:
    """`tfp-cas diff ID` shows what a pending one would change."""
    registry = cli.registry()
    if proposal_id is None:
        if save or withdraw:
            raise usage_error("--save and --withdraw need a proposal's id. `tfp-cas proposals` lists them.")
        return registry.proposals()
    report = registry.proposal(proposal_id, save_to=save)
    if withdraw:
        report = registry.withdraw_proposal(proposal_id)
    return ProposalsReport([report.proposal], report.errors, report.files)

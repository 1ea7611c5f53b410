"""What a publication did."""

from ...reconcile import ACTIONS, DraftReport, Receipt, ShardResult, counted
from ..terminal import Toned, say, say_store, tell
from .conformance import render_conformance
from .findings import render_findings
from .reconciliation import (
    MARKS,
    SHOWN_OF_AN_ACTION,
    counts_line,
    render_checker_changes,
    render_commitments,
    render_rest,
    render_warnings,
)


def render_receipt(receipt: Receipt) -> None:
    render_findings([], receipt.notes)
    if (campaign := receipt.campaign) and campaign.action != "reuse":
        say(MARKS[campaign.action], f" Campaign {campaign.slug} ({campaign.visibility})")
    for action in ACTIONS:
        if action != "noop" and receipt.counts[action]:
            problems = [each for each in receipt.problems if each.action == action]
            for problem in problems[:SHOWN_OF_AN_ACTION]:
                say(MARKS[action], f" {problem.slug}@{problem.revision_number}")
            render_rest(problems)
    render_checker_changes(receipt.checker_changes)
    render_commitments(receipt.new_evaluations)
    render_warnings(receipt.warnings)
    if isinstance(receipt, DraftReport):
        render_conformance(receipt.conformance, receipt.images)
    checkers = f"; {counted(len(receipt.checker_changes), 'checker')} replaced" if receipt.checker_changes else ""
    say(Toned(f"Published: {counts_line(receipt.counts)}{checkers}", "strong"))
    say_store(receipt.store)


def tell_shard(shard: ShardResult, planned: int) -> None:
    counts = ", ".join(f"{count:,} {action}" for action, count in shard.counts.items() if count)
    outcome = f"published ({counts or 'no Problems'})" if shard.status == "published" else "skipped (the store has it)"
    attempts = f", after {shard.attempts} attempts" if shard.attempts > 1 else ""
    tell(f"{shard.id} of {planned}: {counted(shard.problems, 'Problem')} {outcome}{attempts}")

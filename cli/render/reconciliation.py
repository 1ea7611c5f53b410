"""Actions, one to a line."""

from collections.abc import Mapping, Sequence

from ...reconcile import (
    ACTIONS,
    Action,
    CampaignEntry,
    CheckerChange,
    NewEvaluation,
    PlanWarning,
    ProblemEntry,
    Reconciliation,
)
from ...server.diff_page.wording import checker_change, commitments
from ..terminal import Toned, say

SHOWN_OF_AN_ACTION = 10
MARKS = {
    "create": Toned("+ create  ", "added"),
    "revise": Toned("~ revise  ", "changed"),
    "update": Toned("~ update  ", "changed"),
    "noop": Toned("= noop    ", "faint"),
    "reuse": Toned("= reuse   ", "faint"),
    "conflict": Toned("! conflict", "removed"),
}


def counts_line(counts: Mapping[Action, int]) -> str:
    return ", ".join(f"{counts[action]:,} {action}" for action in ACTIONS)


def render_reconciliation(reconciliation: Reconciliation) -> None:
    if (campaign := reconciliation.campaign) and campaign.action != "reuse":
        _render_entry(campaign)
    for action in ACTIONS:
        if action != "noop" and reconciliation.counts[action]:
            _render_entries([entry for entry in reconciliation.problems if entry.action == action])
    render_checker_changes(reconciliation.checker_changes)
    render_commitments(reconciliation.new_evaluations)
    render_warnings(reconciliation.warnings)
    say(Toned(counts_line(reconciliation.counts), "strong"))


def render_conflicts(reconciliation: Reconciliation) -> None:
    _render_entries(reconciliation.conflicts)


def render_checker_changes(changes: Sequence[CheckerChange]) -> None:
    for change in changes[:SHOWN_OF_AN_ACTION]:
        say(Toned("~ checker ", "changed"), f" {checker_change(change)}")
        say(Toned(f"           {change.before} -> {change.after}", "faint"))
    render_rest(changes)


def render_commitments(evaluations: Sequence[NewEvaluation]) -> None:
    for commitment in commitments(evaluations):
        say(Toned("+ seal    ", "added"), f" {commitment}")


def render_warnings(warnings: Sequence[PlanWarning]) -> None:
    for warning in warnings[:SHOWN_OF_AN_ACTION]:
        say(Toned("warning ", "changed"), f"{warning.message or warning.slug} [{warning.code}]")
    render_rest(warnings)


def render_rest(cut: Sequence[object]) -> None:
    if len(cut) > SHOWN_OF_AN_ACTION:
        say(Toned(f"  ... and {len(cut) - SHOWN_OF_AN_ACTION:,} more. --json lists them all.", "faint"))


def _render_entries(entries: Sequence[CampaignEntry | ProblemEntry]) -> None:
    for entry in entries[:SHOWN_OF_AN_ACTION]:
        _render_entry(entry)
    render_rest(entries)


def _render_entry(entry: CampaignEntry | ProblemEntry) -> None:
    name = f"Campaign {entry.slug}" if isinstance(entry, CampaignEntry) else entry.slug
    detail = entry.reason or ", ".join(change.field for change in entry.changes or ())
    say(MARKS[entry.action], f" {name}", f": {detail}" if detail else "")
    if entry.resolution:
        say(f"           {entry.resolution}")

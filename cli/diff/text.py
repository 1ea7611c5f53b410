"""A diff on a terminal: first why, then what."""

import msgspec

from ...reconcile import CampaignEntry, DiffReport, Explanation, ProblemEntry, Reconciliation, RevertReport, counted
from ...server.diff_page.wording import (
    audience,
    compared_with,
    detail,
    entry_name,
    first_slugs,
    left_out,
    new_mechanism,
    notices,
    publishing,
    rejudged_answers,
    resolution,
    revision_notes,
)
from ..render.conformance import render_conformance
from ..render.findings import render_findings
from ..render.reconciliation import MARKS, counts_line, render_checker_changes, render_commitments, render_warnings
from ..terminal import Toned, say
from .causes import render_causes
from .selection import listed

_PROBLEMS_SHOWN = 8
_MECHANISMS_SHOWN = 5
_ANSWERS_SHOWN = 20
_VALUE_LENGTH = 80


def render_text(report: DiffReport, *, list_all: bool = False, publish_command: str | None = None) -> None:
    # Neither a revert nor the log of a past operation, which has no plan, takes --problem.
    is_stored = isinstance(report, RevertReport) or report.plan_hash is None
    render_findings(report.errors, [])
    reconciliation = report.reconciliation
    if reconciliation is None:
        render_findings([], report.notes)
        return
    of_revisions = report.comparison is not None and report.comparison.kind == "revisions"
    list_all |= of_revisions
    in_full = of_revisions or report.problem is not None or any(cause.creates for cause in report.causes)
    render_causes(report.checker_causes, list_all=list_all, in_full=in_full, counting=not of_revisions)
    render_causes(
        report.causes,
        list_all=list_all,
        in_full=in_full,
        counting=not of_revisions,
        slugs=first_slugs(report),
        is_stored=is_stored,
    )
    render_causes(report.campaign_causes, in_full=in_full)
    _render_actions(reconciliation, None if list_all else _PROBLEMS_SHOWN)
    render_checker_changes(reconciliation.checker_changes)
    _render_some(revision_notes(reconciliation), None if list_all else _PROBLEMS_SHOWN, Toned("+ reason   ", "added"))
    if report.problem:
        _render_explanation(report.problem)
    render_warnings(reconciliation.warnings)
    render_findings([], report.notes)
    render_commitments(reconciliation.new_evaluations)
    for line in left_out(report):
        say(Toned(line, "changed"))
    _render_some(rejudged_answers(report), None if list_all else _ANSWERS_SHOWN)
    if list_all or reconciliation.has_changes or report.absent:
        say()
    say(Toned(counts_line(reconciliation.counts), "strong"), _beyond_counts(reconciliation, len(report.absent or ())))
    render_conformance(report.conformance, report.images)
    for notice in (*audience(report), *notices(report)):
        say(notice)
    if publish := publishing(report, publish_command):
        say(" ".join(publish))
    say(Toned(compared_with(report), "faint"))


def _render_some(lines: list[str], room: int | None, mark: Toned | str = "") -> None:
    for line in lines[:room]:
        say(mark, line)
    if more := len(lines) - len(lines[:room]):
        say(Toned(f"... and {more:,} more. --json lists them all.", "faint"))


def _beyond_counts(reconciliation: Reconciliation, absent: int) -> str:
    checkers = len(reconciliation.checker_changes)
    more = f"; {counted(checkers, 'checker')} replaced" * bool(checkers) + f"; {absent:,} left out" * bool(absent)
    return more if more or reconciliation.has_changes else ". No changes."


def _render_actions(reconciliation: Reconciliation, room: int | None) -> None:
    if (campaign := reconciliation.campaign) and campaign.action != "reuse":
        _render_entry(campaign)
    for action, entries, more in listed(reconciliation, room):
        width = min(48, max((len(entry_name(entry)) for entry in entries), default=0))
        for entry in entries:
            _render_entry(entry, width)
        if more:
            say(Toned(f"           ... and {more:,} more. --only {action} lists them all.", "faint"))
    # An Implementation that replaces another is listed as a checker change instead.
    replacing = {change.after for change in reconciliation.checker_changes}
    mechanisms = [each for each in reconciliation.new_mechanisms if each.id not in replacing]
    for mechanism in mechanisms[:_MECHANISMS_SHOWN]:
        say(Toned("+ new     ", "added"), f" {new_mechanism(mechanism)}")
    if more := len(mechanisms[_MECHANISMS_SHOWN:]):
        say(Toned(f"           ... and {counted(more, 'more mechanism')}. --json lists them all.", "faint"))


def _render_entry(entry: ProblemEntry | CampaignEntry, width: int = 0) -> None:
    name, why = entry_name(entry), detail(entry)
    say(MARKS[entry.action], f" {name:{width}}  {why}".rstrip())
    if cure := resolution(entry):
        say(f"           {cure}")


def _render_explanation(explanation: Explanation) -> None:
    for revises, heading in ((True, "a difference forces a revision"), (False, "a difference only updates")):
        say()
        say(Toned(f"Compared, where {heading}:", "strong"))
        for each in explanation.compared:
            if each.revises == revises:
                verdict = Toned("same     ", "faint") if each.same else Toned("differs  ", "changed")
                say(f"  {each.field:19}", verdict, _brief(each.value))
    say()
    say(Toned("Differences that do not count:", "strong"))
    for line in explanation.ignored:
        say(f"  {line}")


def _brief(value: object) -> str:
    """A field's value in one short line. Any change to it is among the causes above, in full."""
    plain = msgspec.to_builtins(value)
    if isinstance(plain, list):
        plain = ", ".join(each if isinstance(each, str) else each["key"] for each in plain) or None
    text = "none" if plain is None else plain if isinstance(plain, str) else msgspec.json.encode(plain).decode()
    return text if len(text) <= _VALUE_LENGTH else f"{text[:_VALUE_LENGTH]}…"

"""Errors and notes, grouped so that a thousand of one kind take a few lines."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ...reconcile import Finding, counted
from ..terminal import Tone, Toned, say

_KINDS_SHOWN = 20
_SHOWN_OF_A_KIND = 3
_PROBLEM_FOLDER = re.compile(r"^problems/[^/]+")
_PARTICULARS = re.compile(r"'[^']*'|\S*[\d/]\S*")
_LINE = re.compile(r"line (\d+)(?:, column (\d+))?: ")


def render_findings(errors: Sequence[Finding], notes: Sequence[Finding]) -> None:
    _render("error", "removed", errors)
    _render("note", "faint", notes)


def _render(label: str, tone: Tone, findings: Sequence[Finding]) -> None:
    kinds = defaultdict(list)
    for each in findings:
        kinds[_PROBLEM_FOLDER.sub("", each.file), each.path, each.code, _PARTICULARS.sub("", each.message)].append(each)
    groups = list(kinds.values())
    for group in groups[:_KINDS_SHOWN]:
        for finding in group[:_SHOWN_OF_A_KIND]:
            _render_one(label, tone, finding)
        if more := len(group[_SHOWN_OF_A_KIND:]):
            say(Toned(f"  ... and {more:,} more like this. --json lists them all.", "faint"))
    if more := sum(map(len, groups[_KINDS_SHOWN:])):
        say(Toned(f"... and {counted(more, f'more {label}')}. --json lists them all.", "faint"))


def _render_one(label: str, tone: Tone, finding: Finding) -> None:
    place, message = finding.file, finding.message
    # As compilers write it, so that a terminal can open the file at the line.
    if line := _LINE.match(message):
        place, message = ":".join(filter(None, (place, *line.groups()))), message[line.end() :]
    field = f" {finding.path}" if finding.path else ""
    say(Toned(f"{label} ", tone), Toned(place, "strong"), field, Toned(f" [{finding.code}]", "faint"))
    say(f"  {message}")

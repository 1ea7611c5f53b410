"""Causes and their changed lines, on a terminal."""

import sys
from collections.abc import Mapping, Sequence
from itertools import cycle
from unicodedata import category, east_asian_width

from ...reconcile import Cause, Line
from ...server.diff_page.escaping import escaped
from ...server.diff_page.wording import effect, first_lines, label, omission, remarks, sharing, the_rest, unseen_changes
from ..terminal import Tone, Toned, has_colour, say

_CAUSES_SHOWN = 5
_LINES_SHARED = 20
_LINES_AT_LEAST = 6
_CHARACTERS_SHOWN = 15_000
_SIGNS = {"added": Toned("+ ", "added"), "removed": Toned("- ", "removed"), "changed": Toned("~ ", "changed")}
_TONES: dict[str, tuple[Tone, Tone]] = {
    "-": ("removed", "marked_removed"),
    "+": ("added", "marked_added"),
    " ": ("faint", "faint"),
}


def render_causes(
    causes: Sequence[Cause],
    *,
    list_all: bool = False,
    in_full: bool = False,
    counting: bool = True,
    indent: str = "",
    slugs: Mapping[str, str] | None = None,
    is_stored: bool = False,
) -> None:
    """`list_all` shows every cause, and `in_full` every line too. `slugs` names a Problem for each cause's id.

    Without `counting`, the causes are those of a past revision, and do not say how many Problems they reach.
    With `is_stored`, both sides are published revisions, so the lines that are left out are seen by comparing those.
    """
    command = None if counting and not is_stored else "`tfp-cas diff SLUG@M SLUG@N`"
    shown = causes if list_all or in_full else causes[:_CAUSES_SHOWN]
    for cause in shown:
        say(indent, _SIGNS[cause.status], Toned(cause.file, "strong"), f" {effect(cause, counting=counting)}")
        for remark in filter(None, (sharing(cause), *remarks(cause))):
            say(f"{indent}    ", Toned(remark, "faint"))
        for name in unseen_changes(cause):
            say(f"{indent}    ", Toned(name, "changed"))
        lines = cause.delta.lines
        if not in_full:
            lines = first_lines(lines, max(_LINES_AT_LEAST, _LINES_SHARED // len(shown)), _CHARACTERS_SHOWN)
        _render_lines(lines, f"{indent}    ")
        if more := omission(cause, lines, (slugs or {}).get(cause.id), command):
            say(Toned(f"{indent}    {more}", "faint"))
        say()
    if rest := causes[len(shown) :]:
        for line in the_rest(rest):
            say(indent, Toned(line, "strong"))
        way = command or ("--html FILE or --json" if slugs is None else "--only revise,update")
        say(Toned(f"{indent}    {way} shows them.", "faint"))
        say()


def _render_lines(lines: Sequence[Line], indent: str) -> None:
    width = max((len(label(line)) for line in lines if line.pointer is None), default=0)
    coloured = has_colour(sys.stdout)
    last_marked = max((place for place, line in enumerate(lines) if line.op == "+" and line.marks), default=0)
    for place, line in enumerate(lines):
        plain, marked = _TONES[line.op]
        lead = f"{line.op} {label(line)}: " if line.pointer is not None else f"{label(line):>{width}} {line.op} "
        parts = [Toned(lead, plain), *map(Toned, line.parts, cycle((plain, marked)))]
        say(indent, *parts)
        # Without colour, one row of carets stands under a pair of lines, unless the words were only taken out.
        if line.marks and not coloured and not (line.op == "-" and place < last_marked):
            say(indent, "".join(_under(part.text, "^" if part.tone == marked else " ") for part in parts[:-1]))


def _under(text: str, filler: str) -> str:
    """`filler` for each cell of the terminal that `text` takes up."""

    def cells(character: str) -> str:
        if character == "\t":
            return f"{filler.strip()}\t"
        if category(character) in ("Mn", "Cf"):
            return ""
        return filler * (2 if east_asian_width(character) in "WF" else 1)

    return "".join(map(cells, escaped(text))) or filler.strip()

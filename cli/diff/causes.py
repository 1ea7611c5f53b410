"""Causes and their changed lines, on a terminal."""

import sys
from collections.abc import Sequence
from unicodedata import category, east_asian_width

from ...reconcile.explain.report import Cause, Line
from ..terminal import Tone, Toned, escaped, has_colour, say
from .wording import effect, label, remarks, the_rest

_CAUSES_SHOWN = 5
_LINES_SHARED = 20
_LINES_AT_LEAST = 6
_SIGNS = {"added": Toned("+ ", "added"), "removed": Toned("- ", "removed"), "changed": Toned("~ ", "changed")}
_TONES: dict[str, tuple[Tone, Tone]] = {
    "-": ("removed", "marked_removed"),
    "+": ("added", "marked_added"),
    " ": ("faint", "faint"),
}


def render_causes(
    causes: Sequence[Cause], *, list_all: bool = False, in_full: bool = False, counting: bool = True, indent: str = ""
) -> None:
    hint = " --problem SLUG shows them." if counting else " `tfp-cas diff SLUG@M SLUG@N` shows them."
    shown = causes if list_all else causes[:_CAUSES_SHOWN]
    for cause in shown:
        say(indent, _SIGNS[cause.status], Toned(cause.file, "strong"), f" {effect(cause, counting=counting)}")
        for remark in remarks(cause):
            say(f"{indent}    ", Toned(remark, "changed" if remark.startswith("not visible") else "faint"))
        lines = cause.delta.lines
        room = len(lines) if in_full else max(_LINES_AT_LEAST, _LINES_SHARED // len(shown))
        _render_lines(abridged(lines, room), f"{indent}    ")
        if cause.delta.truncated or len(lines) > room:
            say(Toned(f"{indent}    ... and more lines.{'' if in_full else hint}", "faint"))
        say()
    if rest := causes[len(shown) :]:
        for line in the_rest(rest):
            say(indent, Toned(line, "strong"))
        say(Toned(f"{indent}   {' --only revise,update shows them.' if counting else hint}", "faint"))
        say()


def abridged(lines: Sequence[Line], room: int) -> Sequence[Line]:
    """The first lines, but never only the removed half of a long replacement."""
    removed = next((place for place in range(room // 2, len(lines)) if lines[place].op != "-"), len(lines))
    if len(lines) <= room or removed < room or removed == len(lines):
        return lines[:room]
    return [*lines[: room // 2], *lines[removed : removed + room - room // 2]]


def _render_lines(lines: Sequence[Line], indent: str) -> None:
    width = max((len(label(line)) for line in lines if line.pointer is None), default=0)
    coloured = has_colour(sys.stdout)
    for place, line in enumerate(lines):
        plain, marked = _TONES[line.op]
        lead = f"{line.op} {label(line)}: " if line.pointer is not None else f"{label(line):>{width}} {line.op} "
        parts, done = [Toned(lead, plain)], 0
        for start, end in line.marks:
            parts += Toned(line.text[done:start], plain), Toned(line.text[start:end], marked)
            done = end
        say(indent, *parts, Toned(line.text[done:], plain))
        # Without colour, one row of carets stands under a pair of lines, unless the words were only taken out.
        partner_is_marked = line.op == "-" and any(each.marks for each in lines[place:] if each.op == "+")
        if line.marks and not coloured and not partner_is_marked:
            say(indent, "".join(_under(part.text, "^" if part.tone == marked else " ") for part in parts))


def _under(text: str, filler: str) -> str:
    def cells(character: str) -> str:
        if character == "\t":
            return f"{filler.strip()}\t"
        if category(character) in ("Mn", "Cf"):
            return ""
        return filler * (2 if east_asian_width(character) in "WF" else 1)

    return "".join(map(cells, escaped(text))) or filler.strip()

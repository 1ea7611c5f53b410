"""Name the changes that a reader cannot see."""

import re
import unicodedata
from operator import ne

from .alignment import Gap

BOM = "\ufeff"
# Normalising is quadratic in a run of combining marks.
_EXAMINED_MAX_LENGTH = 2000
_LINE_ENDS = {"CRLF": re.compile("\r\n"), "LF": re.compile("(?<!\r)\n"), "CR": re.compile("\r(?!\n)")}
LINE_END = re.compile("\r\n|\r|\n")


def unseen_in_file(old: str, new: str) -> list[str]:
    """Changes to the byte order mark, the kind of line end and the final newline."""
    found = []
    if old.startswith(BOM) != new.startswith(BOM):
        found.append(f"byte order mark (BOM) {_came(new.startswith(BOM))}")
    before, after = _line_ends(old), _line_ends(new)
    if before and after and before != after:
        found.append(f"line ends: {before} -> {after}")
    if old and new and old.endswith(("\n", "\r")) != (ends := new.endswith(("\n", "\r"))):
        found.append(f"final newline {_came(ends)}")
    return found


def mixed_line_ends(old: str, new: str, gaps: list[Gap]) -> list[str]:
    """Names it if both files mix the same line ends, and a line outside the changed `gaps` ends differently now."""
    if "\r" not in old or " and " not in (ends := _line_ends(old)) or ends != _line_ends(new):
        return []
    olds, news, i, j = LINE_END.findall(old), LINE_END.findall(new), 0, 0
    for left, right in (*gaps, (range(len(olds), len(olds)), range(len(news), len(news)))):
        if any(map(ne, olds[i : left.start], news[j : right.start])):
            return ["line ends"]
        i, j = left.stop, right.stop
    return []


def unseen_in_words(old: str, new: str, *, at_end: bool) -> str | None:
    """`old` gave way to `new` within a line. None if that is plain to see."""
    if len(old) + len(new) > _EXAMINED_MAX_LENGTH:
        return None
    if unicodedata.normalize("NFC", old) == unicodedata.normalize("NFC", new):
        return f"Unicode form: {_form(old)} -> {_form(new)}"
    hidden = sorted(filter(_is_hidden, set(old) ^ set(new)))
    if hidden and _visible(old) == _visible(new):
        name = f"U+{ord(hidden[0]):04X} {unicodedata.name(hidden[0], '')}".strip()
        return f"invisible character {_came(hidden[0] in new)}: {name}"
    if (old + new).isspace():
        if at_end:
            return f"trailing space {_came(len(new) > len(old))}"
        return "tabs and spaces" if "\t" in old + new else "spacing"
    return None


def _is_hidden(character: str) -> bool:
    return character != " " and unicodedata.category(character) in ("Cf", "Zs", "Zl", "Zp")


def _visible(text: str) -> list[str]:
    return [character for character in text if not character.isspace() and not _is_hidden(character)]


def _form(text: str) -> str:
    return next((form for form in ("NFC", "NFD") if unicodedata.is_normalized(form, text)), "mixed")


def _line_ends(text: str) -> str:
    if "\r" not in text:
        return "LF" if "\n" in text else ""
    return " and ".join(name for name, pattern in _LINE_ENDS.items() if pattern.search(text))


def _came(present: bool) -> str:
    return "added" if present else "removed"

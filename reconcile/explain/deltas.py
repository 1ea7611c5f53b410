"""Write down how two texts or two JSON values differ."""

import json
import re
import sys
from collections.abc import Hashable, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, Literal

import msgspec
from msgspec import UNSET

from ..model.findings import pointer
from ..package.strict_json import BadJson, parse_json
from .alignment import differences
from .report import Delta, Line
from .unseen import BOM, LINE_END, mixed_line_ends, unseen_in_file, unseen_in_words
from .words import changed_spans, changed_words, changes_in_sentences, context, excerpt

# How many changed lines a cause shows, unless one Problem is explained in full.
USUAL_LINES = 200
FULL_LINES = sys.maxsize
# For each line allowed, the removed lines may have this many characters, and so may the added ones.
_CHARACTERS_PER_LINE = 250
_CONTEXT_LINES = 1
# Marking words is the costly part, so a file has an allowance for it, of which one line may use a tenth.
_WORDWISE_CHARACTERS = 200_000
_KEY_MAX_LENGTH = 200
_DIGIT = re.compile(r"\d")
_LAYOUT = "JSON layout (spacing, key order or spelling): the value is the same, but this file counts byte for byte"

# A pointer, and the values there. UNSET stands for none.
ValueChange = tuple[str, Any, Any]


class DeltaWriter:
    """Builds a Delta. A changed line is either shown with all of its changes, or counted in `omitted_lines`."""

    def __init__(self, kind: Literal["text", "json"], most_lines: int) -> None:
        self.delta = Delta(kind)
        self._signature: list[Hashable] = []
        self._most_lines = most_lines
        self._lines_shown = 0
        self._characters_shown = {"-": 0, "+": 0}
        self._room_for_words = _WORDWISE_CHARACTERS

    @property
    def signature(self) -> list[Hashable] | None:
        """What is equal for the same edit to different files, or None if the edit is too long to be shown whole.

        It holds the changed words and the words that lead up to them in their sentence. A number means nothing by
        itself, so where one changes, it holds the whole sentence.
        """
        characters = max(self._characters_shown.values())
        is_long = self._lines_shown > USUAL_LINES or characters > USUAL_LINES * _CHARACTERS_PER_LINE
        return None if is_long or self.delta.truncated else self._signature

    def write_texts(self, old: str, new: str) -> None:
        olds, news = _lines(old), _lines(new)
        gaps = list(differences(olds, news))
        self.name(*unseen_in_file(old, new), *mixed_line_ends(old, new, gaps))
        # Context is numbered as in the new text, and `shown` is how far into that the lines have got.
        shown = trailing = 0
        for left, right in gaps:
            self._context(news, range(shown, min(trailing, right.start)))
            self._context(news, range(max(trailing, right.start - _CONTEXT_LINES), right.start))
            removed, added = self._fitting(len(left), len(right))
            if removed or added:
                self._replace(
                    [Line("-", olds[i], i + 1) for i in left[:removed]],
                    [Line("+", news[j], j + 1) for j in right[:added]],
                )
            self._omit(len(left) + len(right) - removed - added)
            shown, trailing = right.stop, right.stop + _CONTEXT_LINES
        self._context(news, range(shown, min(trailing, len(news))))
        if not gaps and not self.delta.unseen and old != new:
            self.name("line ends")

    def write_values(self, changes: Iterator[ValueChange]) -> None:
        for place, old, new in changes:
            sizes = int(old is not UNSET), int(new is not UNSET)
            if self._fitting(*sizes) != sizes:
                self._omit(sum(sizes))
                continue
            self._signature.append(place)
            self._replace(
                [] if old is UNSET else [Line("-", _spelled(old), pointer=place)],
                [] if new is UNSET else [Line("+", _spelled(new), pointer=place)],
            )

    def name(self, *unseen: str) -> None:
        for each in unseen:
            if each not in self.delta.unseen:
                self.delta.unseen.append(each)
                self._signature.append(each)

    def _fitting(self, removed: int, added: int) -> tuple[int, int]:
        """How many of these removed and added lines there is room for. Each side gets at least half of the room."""
        room = 0 if self.delta.truncated else self._most_lines - self._lines_shown
        removed = min(removed, max(room // 2, room - added))
        return removed, min(added, room - removed)

    def _omit(self, count: int) -> None:
        self.delta.omitted_lines += count
        self.delta.truncated |= count > 0

    def _context(self, lines: list[str], places: range) -> None:
        if places and not self.delta.truncated:
            self.delta.lines += [Line(" ", context(lines[j]), j + 1) for j in places if lines[j]]

    def _replace(self, removed: list[Line], added: list[Line]) -> None:
        for old, new in zip(removed, added, strict=False):
            self._mark_words(old, new)
        self._signature += [line.op + line.text for line in (*removed[len(added) :], *added[len(removed) :])]
        self._signature.append((len(removed), len(added)))
        if not (removed and added) and not any(line.text.strip() for line in removed + added):
            self.name(f"blank line {'added' if added else 'removed'}")
        for line in removed + added:
            if self._characters_shown[line.op] + len(line.text) > self._most_lines * _CHARACTERS_PER_LINE:
                self._omit(1)
            else:
                self.delta.lines.append(line)
                self._lines_shown += 1
                self._characters_shown[line.op] += len(line.text)

    def _mark_words(self, old: Line, new: Line) -> None:
        gaps = changed_words(old.text, new.text, self._room_for_words)
        self._room_for_words -= min(len(old.text) + len(new.text), _WORDWISE_CHARACTERS // 10)
        has_number = False
        for left, right in gaps:
            words = old.text[left.start : left.stop], new.text[right.start : right.stop]
            at_end = left.stop == len(old.text) and right.stop == len(new.text)
            self.name(*filter(None, [unseen_in_words(*words, at_end=at_end)]))
            has_number = has_number or any(map(_DIGIT.search, words))
        for side, line in enumerate((old, new)):
            spans = changed_spans(line.text, [gap[side] for gap in gaps])
            self._signature.append(tuple(changes_in_sentences(line.text, spans, whole_sentences=has_number)))
            line.text, line.marks = excerpt(line.text, spans)


def diff_contents(old: bytes | None, new: bytes | None, most_lines: int, *, as_json: bool) -> DeltaWriter | None:
    """How two files differ, or None unless both are text. A file that is absent on one side counts as empty there."""
    if as_json and old and new:
        with suppress(BadJson):
            writer = DeltaWriter("json", most_lines)
            writer.write_values(value_changes(_exact_json(old), _exact_json(new)))
            if not writer.delta.lines and not writer.delta.truncated:
                writer.name(_LAYOUT)
            return writer
    old, new = old or b"", new or b""
    if b"\0" in old or b"\0" in new:
        return None
    try:
        texts = old.decode(), new.decode()
    except UnicodeDecodeError:
        return None
    writer = DeltaWriter("text", most_lines)
    writer.write_texts(*texts)
    return writer


def value_changes(old: Any, new: Any, place: str = "") -> Iterator[ValueChange]:
    """Each value that differs, with its JSON pointer. A list item's is its place in `new`, unless it was removed."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() | new.keys()):
            yield from value_changes(old.get(key, UNSET), new.get(key, UNSET), place + pointer(key))
    elif isinstance(old, list) and isinstance(new, list):
        for left, right in differences(list(map(_encode, old)), list(map(_encode, new))):
            for i, j in zip(left, right, strict=False):
                yield from value_changes(old[i], new[j], f"{place}/{j}")
            yield from ((f"{place}/{i}", old[i], UNSET) for i in left[len(right) :])
            yield from ((f"{place}/{j}", UNSET, new[j]) for j in right[len(left) :])
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield place, old, new


def _exact_json(data: bytes) -> Any:
    """Raises BadJson if values and pointers could not show every change, so that the file is compared as text."""
    document = parse_json(data)
    json.loads(data, parse_float=_require_exact, object_hook=_require_short_keys)
    return document


def _require_exact(number: str) -> None:
    with suppress(ArithmeticError):
        if Decimal(number) == Decimal(repr(float(number))):
            return
    raise BadJson("A number has more digits than a float keeps.")


def _require_short_keys(members: dict[str, Any]) -> None:
    if max(map(len, members), default=0) > _KEY_MAX_LENGTH:
        raise BadJson("A key is too long to repeat in every pointer.")


_encode = msgspec.json.Encoder(order="sorted").encode


def _spelled(value: Any) -> str:
    return msgspec.json.format(_encode(value), indent=0).decode()


def _lines(text: str) -> list[str]:
    text = text.removeprefix(BOM)
    lines = LINE_END.split(text) if "\r" in text else text.split("\n")
    return lines if lines[-1] else lines[:-1]

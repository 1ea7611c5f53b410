"""Write down how two texts or two JSON values differ."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import Any, Literal

import msgspec
from msgspec import UNSET

from ..model.findings import pointer
from ..package.strict_json import BadJson, parse_json
from .alignment import differences
from .report import Delta, Line
from .unseen import BOM, LINE_END, unseen_in_file, unseen_in_words
from .words import changed_words, context, excerpt

_CONTEXT_LINES = 1
_UNSEEN_NAMED = 8
# Marking words is the costly part, so a file has an allowance for it, of which one line may use a tenth.
_WORDWISE_CHARACTERS = 200_000
_LAYOUT = "JSON layout (spacing, key order or spelling): the value is the same, but this file counts byte for byte"

# A pointer, and the values there. UNSET stands for none.
ValueChange = tuple[str, Any, Any]


class DeltaWriter:
    """`gist` holds only what was taken out and put in, so it is equal for the same edit to different files."""

    def __init__(self, kind: Literal["text", "json"], most_lines: int) -> None:
        self.delta = Delta(kind)
        self.gist: list[Hashable] = []
        self._most_lines = most_lines
        self._room_for_words = _WORDWISE_CHARACTERS

    def write_texts(self, old: str, new: str) -> None:
        self.name(*unseen_in_file(old, new))
        olds, news = _lines(old), _lines(new)
        # Context is numbered as in the new text, and `shown` is how far into that the lines have got.
        shown = trailing = 0
        for left, right in differences(olds, news):
            self._context(news, range(shown, min(trailing, right.start)))
            if self._is_full():
                return
            self._context(news, range(max(trailing, right.start - _CONTEXT_LINES), right.start))
            room = max(1, (self._most_lines - len(self.delta.lines)) // 2)
            self.delta.truncated |= max(len(left), len(right)) > room
            self._replace(
                [Line("-", olds[i], i + 1) for i in left[:room]], [Line("+", news[j], j + 1) for j in right[:room]]
            )
            if self.delta.truncated:
                return
            shown, trailing = right.stop, right.stop + _CONTEXT_LINES
        self._context(news, range(shown, min(trailing, len(news))))
        if not self.gist and old != new:
            self.name("line ends")

    def write_values(self, changes: Iterator[ValueChange]) -> None:
        for place, old, new in changes:
            if self._is_full():
                return
            self.gist.append(place)
            self._replace(
                [] if old is UNSET else [Line("-", _spelled(old), pointer=context(place))],
                [] if new is UNSET else [Line("+", _spelled(new), pointer=context(place))],
            )

    def name(self, *unseen: str) -> None:
        for each in unseen:
            if each not in self.delta.unseen and len(self.delta.unseen) < _UNSEEN_NAMED:
                self.delta.unseen.append(each)
                self.gist.append(each)

    def _is_full(self) -> bool:
        self.delta.truncated = len(self.delta.lines) >= self._most_lines
        return self.delta.truncated

    def _context(self, lines: list[str], places: range) -> None:
        self.delta.lines += [Line(" ", context(lines[j]), j + 1) for j in places if lines[j]]

    def _replace(self, removed: list[Line], added: list[Line]) -> None:
        for old, new in zip(removed, added, strict=False):
            gaps = changed_words(old.text, new.text, self._room_for_words)
            self._room_for_words -= min(len(old.text) + len(new.text), _WORDWISE_CHARACTERS // 10)
            for left, right in gaps:
                words = old.text[left.start : left.stop], new.text[right.start : right.stop]
                at_end = left.stop == len(old.text) and right.stop == len(new.text)
                self.name(*filter(None, [unseen_in_words(*words, at_end=at_end)]))
                self.gist.append(words)
            old.text, old.marks = excerpt(old.text, [left for left, _ in gaps])
            new.text, new.marks = excerpt(new.text, [right for _, right in gaps])
        for line in (*removed[len(added) :], *added[len(removed) :]):
            self.gist.append(line.op + line.text)
            line.text, _ = excerpt(line.text, [])
        if not (removed and added) and not any(line.text.strip() for line in removed + added):
            self.name(f"blank line {'added' if added else 'removed'}")
        self.delta.lines += removed + added


def diff_contents(old: bytes | None, new: bytes | None, most_lines: int, *, as_json: bool) -> DeltaWriter | None:
    """None unless both are text. A file that is absent on one side counts as empty there."""
    if as_json and old and new:
        with suppress(BadJson):
            writer = DeltaWriter("json", most_lines)
            writer.write_values(value_changes(parse_json(old), parse_json(new)))
            if not writer.gist:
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
    """An item's pointer is its place in `new`, unless it was removed."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() | new.keys()):
            yield from value_changes(old.get(key, UNSET), new.get(key, UNSET), place + pointer(context(key)))
    elif isinstance(old, list) and isinstance(new, list):
        for left, right in differences(list(map(_encode, old)), list(map(_encode, new))):
            for i, j in zip(left, right, strict=False):
                yield from value_changes(old[i], new[j], f"{place}/{j}")
            yield from ((f"{place}/{i}", old[i], UNSET) for i in left[len(right) :])
            yield from ((f"{place}/{j}", UNSET, new[j]) for j in right[len(left) :])
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield place, old, new


_encode = msgspec.json.Encoder(order="sorted").encode


def _spelled(value: Any) -> str:
    return msgspec.json.format(_encode(value), indent=0).decode()


def _lines(text: str) -> list[str]:
    text = text.removeprefix(BOM)
    lines = LINE_END.split(text) if "\r" in text else text.split("\n")
    return lines if lines[-1] else lines[:-1]

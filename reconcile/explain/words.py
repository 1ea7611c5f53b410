"""Mark the words that differ between two lines, and shorten a long line to the parts around them."""

import re
from itertools import accumulate

from .alignment import Gap, differences, trimmed
from .report import Span

# Chinese and Japanese have no spaces between words, so each of their characters stands alone.
_TOKEN = re.compile(r"\d+(?:[.,]\d+)+|(?:[^\W\u3040-\u9fff]|[\u0300-\u036f])+|\s+|.", re.DOTALL)
# Runs between spaces are fewer and quicker to find, so they are compared first.
_RUN = re.compile("[^ ]+ *| +")
_WORDWISE_MAX_LENGTH = 20_000
_WHOLE_LENGTH = 120
_AROUND = 40
_MARK_LENGTH = 240
_MARKS_SHOWN = 8
CUT = "…"


def changed_words(old: str, new: str, room: int) -> list[Gap]:
    """As ranges of code points. Past `room` or a limit, all between the first and the last difference is one change."""
    left, right = trimmed(old, new, range(len(old)), range(len(new)))
    room = min(room, _WORDWISE_MAX_LENGTH)
    if len(left) + len(right) > room:
        return [(left, right)]
    # Only the words around the difference are split up.
    start = old[: left.start].rstrip().rfind(" ") + 1
    kept = len("".join(old[left.stop :].lstrip().partition(" ")[1:]))
    if len(old) + len(new) - 2 * (start + kept) <= room:
        left, right = range(start, len(old) - kept), range(start, len(new) - kept)
    return [gap for run in _gaps(_RUN, old, new, left, right) for gap in _gaps(_TOKEN, old, new, *run)]


def _gaps(piece: re.Pattern[str], old: str, new: str, left: range, right: range) -> list[Gap]:
    olds, news = piece.findall(old, left.start, left.stop), piece.findall(new, right.start, right.stop)
    old_starts = list(accumulate(map(len, olds), initial=left.start))
    new_starts = list(accumulate(map(len, news), initial=right.start))
    return [
        (range(old_starts[i.start], old_starts[i.stop]), range(new_starts[j.start], new_starts[j.stop]))
        for i, j in differences(olds, news)
    ]


def excerpt(text: str, changed: list[range]) -> tuple[str, list[Span]]:
    """`text`, cut down if it is long, and where its changes are in what is left."""
    spans: list[Span] = []
    for each in changed:
        if spans and not text[spans[-1][1] : each.start].strip(" "):
            spans[-1] = (spans[-1][0], each.stop)
        else:
            spans.append((each.start, each.stop))
    if len(text) <= _WHOLE_LENGTH:
        return text, [(start, end) for start, end in spans if start < end]
    if not spans:
        return _shortened(text, _MARK_LENGTH, 0), []
    shown, marks, done = "", [], 0
    for start, end in spans[:_MARKS_SHOWN]:
        shown += _shortened(text[done:start], _AROUND if done else 0, _AROUND)
        if marked := _shortened(text[start:end], _MARK_LENGTH - _AROUND, _AROUND):
            marks.append((len(shown), len(shown) + len(marked)))
        shown, done = shown + marked, end
    return shown + _shortened(text[done:], _AROUND, 0), marks


def context(text: str) -> str:
    return _shortened(text, _WHOLE_LENGTH, 0)


def _shortened(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail + 1 else text[:head] + CUT + text[len(text) - tail :]

"""Mark the words that differ between two lines, and shorten the unchanged text around them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from msgspec.structs import replace

from .alignment import Gap, differences, trimmed
from .report import Line, Span

# Chinese and Japanese have no spaces between words, so each of their characters stands alone.
_TOKEN = re.compile(r"\d+(?:[.,]\d+)+|(?:[^\W\u3040-\u9fff]|[\u0300-\u036f])+|\s+|.", re.DOTALL)
# Runs between spaces are fewer and quicker to find, so they are compared first.
_RUN = re.compile("[^ ]+ *| +")
_SENTENCE_END = re.compile(r"[.!?؟।]\s+|[\u3002\uff01\uff1f]")
_WORDWISE_MAX_LENGTH = 20_000
_WHOLE_LENGTH = 120
_AROUND = 40
CUT = "…"


def changed_words(old: str, new: str, room: int) -> list[Gap]:
    """Each stretch of `old` that gives way to one of `new`, in code points.

    Comparing words is costly, so past `room` characters all from the first difference to the last is one change.
    """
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
    if len(olds) == len(news) == 1 and olds != news:
        return [(left, right)]
    old_starts = list(accumulate(map(len, olds), initial=left.start))
    new_starts = list(accumulate(map(len, news), initial=right.start))
    return [
        (range(old_starts[i.start], old_starts[i.stop]), range(new_starts[j.start], new_starts[j.stop]))
        for i, j in differences(olds, news)
    ]


def changed_spans(text: str, changed: list[range]) -> list[Span]:
    """The changed stretches of `text`, joined where only spaces part them. An empty one is where words would be."""
    spans: list[Span] = []
    for each in changed:
        if spans and not text[spans[-1][1] : each.start].strip(" "):
            spans[-1] = (spans[-1][0], each.stop)
        else:
            spans.append((each.start, each.stop))
    return spans


def excerpt(text: str, spans: list[Span]) -> tuple[str, list[Span]]:
    """`text` with its long unchanged stretches shortened, and where the changed `spans` are in what is left."""
    if len(text) <= _WHOLE_LENGTH:
        return text, [(start, end) for start, end in spans if start < end]
    if not spans:
        return context(text), []
    parts: list[str] = []
    done = 0
    for start, end in spans:
        parts += _shortened(text[done:start], _AROUND if parts else 0, _AROUND), text[start:end]
        done = end
    return _assembled([*parts, _shortened(text[done:], _AROUND, 0)])


def context(text: str) -> str:
    """The start of an unchanged line."""
    return _shortened(text, _WHOLE_LENGTH, 0)


def changes_in_sentences(text: str, spans: list[Span], *, whole_sentences: bool) -> Iterator[tuple[str, str, str]]:
    """For each span: the words that lead up to it in its sentence, its own words, and if asked for, those after it."""
    starts = [0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]
    for place, (start, end) in enumerate(spans):
        first = max(starts[bisect_right(starts, start, hi=len(starts) - 1) - 1], spans[place - 1][1] if place else 0)
        last = min(starts[bisect_left(starts, end)], spans[place + 1][0] if place + 1 < len(spans) else len(text))
        yield text[first:start], text[start:end], text[end:last].rstrip() if whole_sentences else ""


def common_line(one: Line, other: Line) -> Line:
    """Of two lines with the same changed words, the first, with `…` for the unchanged text in which they differ."""
    # After the first two Problems, `one` nearly always holds no more than what the next has too.
    start, cut, end = one.text.partition(CUT)
    if one.text == other.text or (cut and _is_between(other.text, start, end)):
        return one
    text, marks = _assembled(list(map(_common_text, one.parts, other.parts)))
    return replace(one, text=text, marks=marks)


def _is_between(text: str, start: str, end: str) -> bool:
    """Whether `text` is `start`, then whole words, then `end`."""
    at_word_ends = not start[-1:].isalnum() and not end[:1].isalnum()
    return at_word_ends and len(text) >= len(start) + len(end) and text.startswith(start) and text.endswith(end)


def _common_text(one: str, other: str) -> str:
    if one == other:
        return one
    ones, others = _TOKEN.findall(one), _TOKEN.findall(other)
    differing, _ = trimmed(ones, others, range(len(ones)), range(len(others)))
    start, end = "".join(ones[: differing.start]), "".join(ones[differing.stop :])
    return start.partition(CUT)[0] + CUT + end.rpartition(CUT)[2]


def _assembled(parts: list[str]) -> tuple[str, list[Span]]:
    """One text and its marks, from parts that are unchanged and changed by turns."""
    ends = list(accumulate(map(len, parts)))
    return "".join(parts), [(start, end) for start, end in zip(ends[::2], ends[1::2], strict=False) if start < end]


def _shortened(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail + 1 else text[:head] + CUT + text[len(text) - tail :]

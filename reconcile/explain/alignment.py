"""Find where two sequences differ, in time that grows no faster than n log n."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher

# difflib is quadratic or worse, so it gets only stretches whose lengths multiply to no more than this.
_EXACT_CELLS = 10_000
_ANCHORING_ROUNDS = 3

Items = Sequence[Hashable]
Gap = tuple[range, range]


def differences(old: Items, new: Items) -> Iterator[Gap]:
    """Each stretch of `old` that gives way to a stretch of `new`, in order. One of the two may be empty."""
    return _between(old, new, range(len(old)), range(len(new)), _ANCHORING_ROUNDS)


def trimmed(old: Items, new: Items, left: range, right: range) -> Gap:
    """The two stretches without the start and the end that they share."""
    olds, news = old[left.start : left.stop], new[right.start : right.stop]
    start = _shared_start(olds, news)
    end = _shared_start(olds[start:][::-1], news[start:][::-1])
    return left[start : len(left) - end], right[start : len(right) - end]


def _shared_start(old: Items, new: Items) -> int:
    """By halving, since slices compare far faster than their items do one by one."""
    shared, most = 0, min(len(old), len(new))
    while shared < most:
        middle = (shared + most + 1) // 2
        shared, most = (middle, most) if old[shared:middle] == new[shared:middle] else (shared, middle - 1)
    return shared


def _between(old: Items, new: Items, left: range, right: range, rounds: int) -> Iterator[Gap]:
    left, right = trimmed(old, new, left, right)
    if not left and not right:
        return
    olds, news = old[left.start : left.stop], new[right.start : right.stop]
    if 1 < len(left) * len(right) <= _EXACT_CELLS:
        for tag, i, i_end, j, j_end in SequenceMatcher(None, olds, news, autojunk=False).get_opcodes():
            if tag != "equal":
                yield left[i:i_end], right[j:j_end]
    elif rounds and len(left) * len(right) > 1 and (anchors := _anchors(olds, news)):
        i = j = 0
        for i_end, j_end in (*anchors, (len(left), len(right))):
            if olds[i:i_end] != news[j:j_end]:
                yield from _between(old, new, left[i:i_end], right[j:j_end], rounds - 1)
            i, j = i_end + 1, j_end + 1
    elif len(left) == len(right):
        yield from _in_place(olds, news, left, right)
    else:
        yield left, right


def _in_place(olds: Items, news: Items, left: range, right: range) -> Iterator[Gap]:
    """With nothing to anchor on and nothing gained or lost, items were most likely changed where they stand."""
    start = 0
    for place in range(len(olds) + 1):
        if place == len(olds) or olds[place] == news[place]:
            if start < place:
                yield left[start:place], right[start:place]
            start = place + 1


def _anchors(olds: Items, news: Items) -> list[tuple[int, int]]:
    """The places of the longest run of items that each side has once, and in the same order: patience diff."""
    old_counts, new_counts = Counter(olds), Counter(news)
    places = {item: j for j, item in enumerate(news) if new_counts[item] == 1 and old_counts[item] == 1}
    pairs = [(i, places[item]) for i, item in enumerate(olds) if item in places]
    tops: list[int] = []
    piles = []
    for _, j in pairs:
        pile = bisect_left(tops, j)
        tops[pile : pile + 1] = [j]
        piles.append(pile)
    run, wanted = [], len(tops) - 1
    for pair, pile in zip(reversed(pairs), reversed(piles), strict=True):
        if pile == wanted:
            run.append(pair)
            wanted -= 1
    return run[::-1]

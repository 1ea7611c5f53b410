"""A quick test of whether a public file may hold a copy of any of very many sealed files.

A clue is a few bytes. If a public file holds a copy of a sealed one, the two have a clue in common.
"""

import json
import mmap
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO

from ...cas.blob import Blob
from ..package.text_search import LONG, SHORTEST_SOUGHT, TextSearch

# Every file that is searched here has its bytes in memory.
SEARCH = TextSearch(lambda blob: BytesIO(blob.data or b""))
# A public text is sampled at every eighth byte. Wherever LONG bytes start in it, one sample lies inside them.
_STRIDE = 8
_SAMPLE_BYTES = LONG - _STRIDE + 1
_JSON_STRING = re.compile(rb'"(?:[^"\\]|\\.)*+"')
_FILTER_BITS = 1 << 28


def clues_of_sealed(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each clue, with the text that the copy would start with."""
    blob, text = _unhashed(data), _plain(data)
    whole, unsalted = SEARCH.content(blob), SEARCH.content(blob, without_salt=True)
    for content in (whole, unsalted):
        if content.length >= SHORTEST_SOUGHT:
            yield _whole_file_clue(content.length, content.head), content.head
    # One salted line may stand among other text. Several may not, and their clues then serve for the whole file too.
    is_sought = unsalted.has_several_lines and unsalted.length >= LONG
    sought = [unsalted] if is_sought else []
    if whole.length >= LONG and not (is_sought and unsalted.head in text and unsalted.tail in text):
        sought.append(whole)
    for content in sought:
        end = content.tail[-LONG:]
        yield from ((end[at : at + _SAMPLE_BYTES], content.head) for at in range(_STRIDE))


def public_texts(path: str, data: bytes) -> list[bytes]:
    """A public file in the form in which it is searched, and then the strings of a JSON file that has escapes."""
    texts = [_plain(data)]
    if path.endswith(".json") and b"\\" in data:
        with suppress(ValueError):
            texts.append(_plain("\0".join(map(json.loads, _JSON_STRING.findall(data))).encode()))
    return texts


def clues_of_public(texts: list[bytes]) -> Iterator[bytes]:
    yield _whole_file_clue(len(texts[0]), texts[0])
    for text in texts:
        for at in range(0, len(text) - _SAMPLE_BYTES + 1, _STRIDE):
            yield text[at : at + _SAMPLE_BYTES]


class ClueFilter:
    """A Bloom filter: a set of fixed size, which may seem to hold a clue that it does not."""

    def __init__(self) -> None:
        # The system gives it memory only where it is written to.
        self._bits = mmap.mmap(-1, _FILTER_BITS // 8)

    def add(self, clue: bytes) -> None:
        for bit in _bits_of(hash(clue)):
            self._bits[bit >> 3] |= 1 << (bit & 7)

    def may_hold_any(self, clues: Iterable[bytes]) -> bool:
        bits = self._bits
        # Most bytes are zero, so a look at the first bit's byte settles most clues.
        likely = (number for number in map(hash, clues) if bits[number % _FILTER_BITS >> 3])
        return any(all(bits[bit >> 3] >> (bit & 7) & 1 for bit in _bits_of(number)) for number in likely)


def _bits_of(number: int) -> tuple[int, int, int]:
    return number % _FILTER_BITS, (number >> 18) % _FILTER_BITS, (number >> 36) % _FILTER_BITS


def _whole_file_clue(length: int, start: bytes) -> bytes:
    return b"%d %b" % (length, start[:SHORTEST_SOUGHT])


def _plain(data: bytes) -> bytes:
    return b"".join(SEARCH.pieces(_unhashed(data)))


def _unhashed(data: bytes) -> Blob:
    return Blob("", len(data), "", data)

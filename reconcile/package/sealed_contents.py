"""Whether a file holds the content of a sealed one: with other line ends or white space, or among other text."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

import msgspec

from ...cas.blob import Blob, blob_of
from ..model.sealed_sizes import SEALED_MIN_BYTES
from .text_search import LONG, SHORTEST_SOUGHT, Content, Sought, TextSearch


class Copy(msgspec.Struct):
    content: Content
    is_among_text: bool


class SealedContents:
    """A copy that lacks the salt counts too, except for one line among other text, which may be one of many choices."""

    def __init__(self, search: TextSearch, sealed: Iterable[Blob]) -> None:
        self._search = search
        # By address, each sealed file's content, and that content without its salt if it has one.
        self._forms: dict[str, list[Content]] = {}
        # Shorter content turns up in other files by chance.
        for blob in (each for each in sealed if each.size >= SEALED_MIN_BYTES):
            loaded = search.loaded(blob)
            whole, unsalted = search.content(loaded), search.content(loaded, without_salt=True)
            whole.blob = unsalted.blob = blob
            if whole.length >= SHORTEST_SOUGHT:
                is_salted = SHORTEST_SOUGHT <= unsalted.length < whole.length
                self._forms[blob.address] = [whole, unsalted] if is_salted else [whole]
        self._by_digest = {each.digest: each for forms in self._forms.values() for each in forms}
        lengths = [each.length for each in self._by_digest.values()]
        self._shortest, self._longest = min(lengths, default=0), max(lengths, default=0)

    def copy_in(self, blob: Blob, own: Iterable[str] | None = None) -> Copy | None:
        """`own` is what the file's Problem seals. What only others seal counts among text only if it is long."""
        # The plain form is never longer than the file, except that UTF-16 can grow by half.
        if not self._forms or blob.size * 1.5 < self._shortest:
            return None
        blob = self._search.loaded(blob)
        if copied := self._by_digest.get(self._search.content(blob, self._longest).digest):
            return Copy(copied, is_among_text=False)
        if own is None:
            short = self._short
        else:
            short = _among_text(each for address in own for each in self._forms.get(address, ()) if each.length < LONG)
        for sought in (self._long, short):
            if sought.by_head and (copied := _first_within(self._search, blob, sought)):
                return Copy(copied, is_among_text=True)
        return None

    @cached_property
    def _long(self) -> Sought:
        return _among_text(each for forms in self._forms.values() for each in forms if each.length >= LONG)

    @cached_property
    def _short(self) -> Sought:
        return _among_text(each for forms in self._forms.values() for each in forms if each.length < LONG)


def _among_text(contents: Iterable[Content]) -> Sought:
    return Sought(each for each in contents if each.has_several_lines or not each.without_salt)


def _first_within(search: TextSearch, blob: Blob, sought: Sought) -> Content | None:
    if copied := search.first_within(blob, sought):
        return copied
    # In a JSON document, such as a summary in problem.json, the line ends and quotes of a copy are escaped.
    if blob.location.endswith(".json") and blob.data and b"\\" in blob.data:
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            strings = _strings(msgspec.json.decode(b"".join(search.pieces(blob))))
            return search.first_within(blob_of("\0".join(strings).encode()), sought)
    return None


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)

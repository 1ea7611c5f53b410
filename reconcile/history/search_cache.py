"""Find the Problems that may hold some text, without reading each from the store.

Ref versions are numbered and never change, so the folded text of each page of them is kept as a file in the cache.
The first search writes these files, and publishing never touches them. They only narrow down which Problems to read:
`search` checks each against the store. A file that is damaged, or was made from another history, is made again.
"""

from collections.abc import Iterator
from contextlib import suppress
from unicodedata import unidata_version

import msgspec
from blake3 import blake3

from ...cas.database import PAGE_ROWS
from ...cas.durable import replacing
from ...cas.errors import damaged
from ..model.records import ProblemState
from ..model.task import decode_task
from ..state.session import Session
from .folding import searchable

# Raise the number whenever `folding.py` changes.
_LAYOUT = f"1 {unidata_version}"
# A file begins with its checksum, and the number of the store's last operation when it was made.
_CHECKSUM_BYTES, _HEAD_BYTES = 32, 40


def candidates(session: Session, wanted: bytes) -> list[str]:
    """In order, the slug of every Problem whose folded text holds `wanted`, and of some whose text once did."""
    pages = _Pages(session)
    return sorted({slug for text in pages.texts() for slug in _slugs_holding(text, wanted)})


def statements_of(session: Session, states: list[ProblemState]) -> Iterator[str]:
    objects, addresses = session.store.objects, [decode_task(each.revision.task).statement for each in states]
    small = objects.read_small(addresses)
    return ((small.get(address) or objects.read(address)).decode() for address in addresses)


def _slugs_holding(text: bytes, wanted: bytes) -> Iterator[str]:
    start = _HEAD_BYTES
    while (found := text.find(wanted, start)) >= 0:
        line = max(start, text.rfind(b"\n", start, found) + 1)
        yield text[line : text.index(b"\t", line)].decode()
        start = text.index(b"\n", found) + 1


class _Pages:
    def __init__(self, session: Session) -> None:
        self._session, self._store = session, session.store
        self._id = self._store.id
        # A store of one page is quick to read, and gets no cache.
        cache = session.cache_folder if self._store.last_version() > PAGE_ROWS else None
        self._folder = cache and cache / "search"

    def texts(self) -> Iterator[bytes]:
        after = 0
        # A page leaves out the versions that had been replaced when it was made, so the end is looked up afresh.
        while after < (last := self._store.last_version()):
            yield self._cached(after, last) or self._made(after)
            after += PAGE_ROWS

    def _cached(self, after: int, last: int) -> bytes | None:
        with suppress(OSError):
            text = (self._folder / str(after)).read_bytes() if self._folder else b""
            if text and text[:_CHECKSUM_BYTES] == self._checksum(after, last, memoryview(text)[_CHECKSUM_BYTES:]):
                return text
        return None

    def _made(self, after: int) -> bytes:
        problems, current = self._session.tables.problems, {}
        with self._store.reading():
            last, operation = self._store.last_version(), self._store.operations.last_id()
            page = next(self._store.version_pages(after))
        for number, each in enumerate(page, after + 1):
            if each.version != number or not each.is_sound:
                raise damaged(f"Ref version {number}")
            if each.kind == problems.kind and (each.current or 0) <= number:
                current[each.name] = problems.decoder.decode(each.value)
        statements = statements_of(self._session, list(current.values()))
        lines = (
            searchable(slug, (state.title, state.summary, statement))
            for (slug, state), statement in zip(current.items(), statements, strict=True)
        )
        body = operation.to_bytes(_HEAD_BYTES - _CHECKSUM_BYTES) + b"".join(lines)
        text = self._checksum(after, last, memoryview(body)) + body
        if self._folder:
            # A store that cannot be written to is still searched.
            with suppress(OSError):
                self._folder.mkdir(parents=True, exist_ok=True)
                with replacing(self._folder / str(after), sync=False) as file:
                    file.write(text)
        return text

    def _checksum(self, after: int, last: int, body: memoryview) -> bytes:
        """It covers the versions that the page spans and the operation that it names, as well as its bytes."""
        number, operations = int.from_bytes(body[: _HEAD_BYTES - _CHECKSUM_BYTES]), self._store.operations
        operation = operations.get(number) if 1 <= number <= operations.last_id() else None
        span = after, min(after + PAGE_ROWS, last)
        return blake3(msgspec.json.encode([_LAYOUT, self._id, span, operation])).update(body).digest()

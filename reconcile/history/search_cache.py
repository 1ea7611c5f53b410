"""Find the Problems that may hold some text, without reading each from the store.

Ref versions are numbered and never change, so the folded text of each run of them, called a section, is kept as a file
in the cache. Searches write these files, and publishing never touches them. They only narrow down which Problems to
read: each is then checked against the store. A file that is damaged, or was made from another history, is made again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from unicodedata import unidata_version

import msgspec
from blake3 import blake3
from msgspec import Struct

from ...cas.database import PAGE_ROWS
from ...cas.durable import replacing
from ...cas.errors import damaged
from ..model.records import ProblemState
from ..model.task import decode_task
from ..state.session import Session
from .folding import searchable

SECTION_VERSIONS = PAGE_ROWS
# Raise the number whenever `folding.py` or the layout of a file changes.
_LAYOUT = f"2 {unidata_version}"
# A file is its checksum, a `_Contents` as one line of JSON, and then a line of text for each Problem.
_CHECKSUM_BYTES = 32


class Group(Struct):
    """Problems with the same Campaign, owner, status and visibility as `sample`, whose lines take `size` bytes."""

    sample: ProblemState
    size: int


class _Contents(Struct):
    """`operation` is the number of the store's last operation when the file was made."""

    operation: int
    groups: list[Group]


class Section(Struct):
    """The text of the groups, one after another, begins at `start` in `data`. It covers up to `last_version`."""

    groups: list[Group]
    data: bytes
    start: int
    last_version: int

    def slugs_holding(self, wanted: bytes, is_searched: Callable[[ProblemState], bool]) -> Iterator[str]:
        """Only the groups whose sample passes are looked into, so hidden text has no effect even on the time taken."""
        data, end = self.data, self.start
        for group in self.groups:
            start, end = end, end + group.size
            if is_searched(group.sample):
                while (found := data.find(wanted, start, end)) >= 0:
                    line = max(start, data.rfind(b"\n", start, found) + 1)
                    yield data[line : data.index(b"\t", line)].decode()
                    start = data.index(b"\n", found) + 1


class SearchCache:
    """A section is named by `after`, the number of the version before its first."""

    def __init__(self, session: Session) -> None:
        self._session, self._store = session, session.store
        self._id = self._store.id
        # A store of one section is quick to read, and gets no files.
        cache = session.cache_folder if self._store.last_version() > SECTION_VERSIONS else None
        self._folder = cache and cache / "search"

    def sections_from(self, version: int) -> Iterator[tuple[int, Section | None]]:
        """Each section that has a later version than that. It is None if it must be made."""
        after = version - version % SECTION_VERSIONS
        # A section leaves out the versions that had been replaced when it was made, so the end is looked up afresh.
        while max(after, version) < (last := self._store.last_version()):
            yield after, self._saved(after, last)
            after += SECTION_VERSIONS

    def make(self, after: int) -> Section:
        problems, current = self._session.tables.problems, {}
        with self._store.reading():
            last, operation = self._store.last_version(), self._store.operations.last_id()
            versions = next(self._store.version_pages(after))
        for number, each in enumerate(versions, after + 1):
            if each.version != number or not each.is_sound:
                raise damaged(f"Ref version {number}")
            if each.kind == problems.kind and each.current == number:
                current[each.name] = problems.decoder.decode(each.value)
        samples, lines = {}, defaultdict(list)
        for (slug, state), statement in zip(
            current.items(), statements_of(self._session, list(current.values())), strict=True
        ):
            samples[key := (state.campaign, state.owner, state.status, state.visibility)] = state
            lines[key].append(searchable(slug, (state.title, state.summary, statement)))
        texts = {key: b"".join(each) for key, each in lines.items()}
        contents = _Contents(operation, [Group(samples[key], len(text)) for key, text in texts.items()])
        head = msgspec.json.encode(contents) + b"\n"
        body = b"".join([head, *texts.values()])
        if self._folder:
            # A store that cannot be written to is still searched.
            with suppress(OSError):
                self._folder.mkdir(parents=True, exist_ok=True)
                with replacing(self._folder / str(after), sync=False) as file:
                    file.writelines([self._checksum(after, last, operation, memoryview(body)), body])
        return Section(contents.groups, body, len(head), after + len(versions))

    def _saved(self, after: int, last: int) -> Section | None:
        with suppress(OSError, ValueError, msgspec.DecodeError):
            data = (self._folder / str(after)).read_bytes() if self._folder else b""
            start = data.index(b"\n", _CHECKSUM_BYTES) + 1
            contents = msgspec.json.decode(data[_CHECKSUM_BYTES:start], type=_Contents)
            if data.startswith(self._checksum(after, last, contents.operation, memoryview(data)[_CHECKSUM_BYTES:])):
                return Section(contents.groups, data, start, min(after + SECTION_VERSIONS, last))
        return None

    def _checksum(self, after: int, last: int, number: int, body: memoryview) -> bytes:
        """It covers the versions that the section spans and the operation that it names, as well as its bytes."""
        operations = self._store.operations
        operation = operations.get(number) if 1 <= number <= operations.last_id() else None
        span = after, min(after + SECTION_VERSIONS, last)
        return blake3(msgspec.json.encode([_LAYOUT, self._id, span, operation])).update(body).digest()


def statements_of(session: Session, states: list[ProblemState]) -> Iterator[str]:
    return texts_at(session, [decode_task(each.revision.task).statement for each in states])


def texts_at(session: Session, addresses: list[str]) -> Iterator[str]:
    """The small ones are read together."""
    objects = session.store.objects
    small = objects.read_small(addresses)
    return ((small.get(address) or objects.read(address)).decode() for address in addresses)

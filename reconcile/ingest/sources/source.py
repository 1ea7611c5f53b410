"""What every kind of source has in common: it gives records in order, and can go on from a cursor's place."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import islice
from typing import Any

from blake3 import blake3
from msgspec import Struct

from ....cas.errors import TfpCasError
from ...model.findings import counted
from ...package.limits import mebibytes
from ..position import Place, needs_restart

RECORD_MAX_BYTES = 16 << 20
PAST_THE_LIMIT = f"is past the limit of {mebibytes(RECORD_MAX_BYTES)} for one record."
DIGEST_BYTES = 16


class Entry(Struct, gc=False):
    """One record as it was read. It has `fields`, or else a `fault`, which quotes nothing from it."""

    # Its line in a text file, or else its number in the source.
    line: int
    # Its text. A cursor is tied to this, and a reject quotes it.
    data: bytes
    fields: dict[str, Any] | None = None
    fault: str | None = None
    # Why it is rejected, if it gives away another record's sealed content or the other gives away its own.
    leak: str | None = None
    # In a folder: what a template sees as `file`, and the file's path.
    file: dict[str, Any] | None = None
    path: str | None = None
    # How much of the source has been read by the record's end, and the hash of that much.
    offset: int = 0
    consumed: str = ""

    @property
    def size(self) -> int:
        return len(self.file["bytes"] if self.file else self.data)


class Source(ABC):
    # What an Entry's `line` counts.
    unit = "line"
    # Why the last read ended early, if it did.
    cut_short: str | None = None

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def entries(self, start: Place) -> Iterator[Entry]:
        """The records after `start`. What comes before it is checked at once, and raises stale_cursor if it differs."""

    def whole_hash(self) -> str:
        """The `consumed` of its last record."""
        consumed = ""
        for entry in self.entries(Place()):
            consumed = entry.consumed
        return consumed

    def progress(self) -> tuple[int, int]:
        """How much has been read, and how much there is. (0, 0) if that is not known."""
        return 0, 0

    def unreadable(self, cause: str) -> TfpCasError:
        return TfpCasError("invalid_package", f"{self.name} {cause}")


class CountedSource(Source):
    """A source whose `offset` counts records. To resume, it reads the earlier ones again and compares their hash."""

    @abstractmethod
    def read(self) -> Iterator[Entry]:
        """Every record, from the first."""

    def entries(self, start: Place) -> Iterator[Entry]:
        entries, last = self._hashed(), Entry(0, b"")
        for last in islice(entries, start.offset):  # noqa: B007
            pass
        passed = f"the {counted(start.offset, 'record')} that the cursor has passed"
        if last.offset < start.offset:
            raise needs_restart(f"{self.name} is shorter than {passed}.")
        if last.consumed != start.consumed:
            raise needs_restart(f"{self.name} has changed in {passed}.")
        return entries

    def _hashed(self) -> Iterator[Entry]:
        digest = b""
        for count, entry in enumerate(self.read(), 1):
            digest = blake3(digest + entry.data).digest(DIGEST_BYTES)
            entry.offset, entry.consumed = count, digest.hex()
            yield entry

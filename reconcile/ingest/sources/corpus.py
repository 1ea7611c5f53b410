"""One or more sources, read in order as one run of records."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Self

from blake3 import blake3

from ....cas.errors import TfpCasError, usage_error
from ..position import Place, needs_restart
from .formats import STDIN, display_name, open_source
from .mappings import Mappings
from .options import ReadOptions, Sources, checked_options
from .source import DIGEST_BYTES, Entry, Source

# Where shells put `<(command)`.
_DESCRIPTORS = ("/dev/fd/", "/proc/self/fd/", "/dev/stdin")


class Corpus:
    """Only one file is open at a time, however many there are."""

    def __init__(self, sources: Sources, options: ReadOptions, *, twice: bool) -> None:
        """`twice` says that `entries` may be called more than once. It can be set until the first call."""
        self._options, self.twice = checked_options(options), twice
        # The fields that the user has named, in a template or an option. Unless this is None, a table's first row
        # is the header only if it has one of them or looks unlike the rows below.
        self.expected_fields: Collection[str] | None = None
        # The `leak` of each Entry that has one, by its number, and the number of the last record that was searched.
        self.leaks: dict[int, str] = {}
        self.last_record: int | None = None
        self.paths, self._records = _split(sources)
        self.names = [display_name(path) for path in self.paths] or ["the iterable"]
        self._stack, self._file_stack = ExitStack(), ExitStack()
        # Those that could not be opened a second time.
        self._kept: dict[int, Source] = {}
        self._open: tuple[int, Source] | None = None
        self.units: dict[int, str] = {}
        # Why the last read ended early, if it did.
        self.cut_short: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file_stack.close()
        self._stack.close()

    @property
    def has_lasting_path(self) -> bool:
        return bool(self.paths) and self.paths[0] != STDIN and not self.paths[0].startswith(_DESCRIPTORS)

    def require_exists(self) -> None:
        for path, name in zip(self.paths, self.names, strict=False):
            if path != STDIN and not os.path.exists(path):
                raise TfpCasError("not_found", f"There is no file {name}. Name a file, a folder, or - for stdin.")

    def require_outside(self, folder: Path) -> None:
        """A Campaign inside a folder of records would be read as records, its sealed files among them."""
        for path, name in zip(self.paths, self.names, strict=False):
            if os.path.isdir(path) and folder.resolve().is_relative_to(Path(path).resolve()):
                raise usage_error(f"{folder} is inside {name}, whose every file is a record. Keep the two apart.")

    def entries(self, start: Place) -> Iterator[tuple[Place, Entry]]:
        """The records after `start`. What comes before it is checked at once, and raises stale_cursor if it differs."""
        if start.source >= len(self.names):
            raise needs_restart(f"The cursor is in source number {start.source + 1}, and fewer were given.")
        earlier = ""
        for index in range(start.source):
            earlier = _joined(earlier, self._source(index).whole_hash())
        if earlier != start.earlier:
            raise needs_restart(f"The sources before {self.names[start.source]} have changed since they were read.")
        return self._read(start, self._source(start.source).entries(start))

    def where(self, line: int, source: int) -> str:
        """Such as "Line 7", or with several sources "Row 7 of b.parquet"."""
        place = f"{self.units.get(source, 'line').capitalize()} {line:,}"
        return f"{place} of {self.names[source]}" if self.names[1:] else place

    def progress(self) -> tuple[int, int]:
        """How much has been read, and how much there is, with every source counted as equally large."""
        assert self._open is not None
        index, (done, total) = self._open[0], self._open[1].progress()
        return index * total + done, len(self.names) * total

    def _read(self, start: Place, entries: Iterator[Entry]) -> Iterator[tuple[Place, Entry]]:
        records, earlier, consumed = start.records, start.earlier, start.consumed
        for index in range(start.source, len(self.names)):
            source = self._source(index)
            if index > start.source:
                earlier, consumed, entries = _joined(earlier, consumed), "", source.entries(Place())
            for entry in entries:
                if records == self.last_record:
                    return
                records, consumed = records + 1, entry.consumed
                entry.leak = self.leaks.get(records)
                yield Place(entry.line, records, entry.offset, consumed, index, earlier), entry
            self.cut_short = source.cut_short
            if self.cut_short:
                return

    def _source(self, index: int) -> Source:
        if self._open is None or self._open[0] != index:
            self._open = None
            self._file_stack.close()
            source = self._kept.get(index) or self._opened(index)
            self._open, self.units[index] = (index, source), source.unit
        return self._open[1]

    def _opened(self, index: int) -> Source:
        if self._records is not None:
            spool = self._stack.enter_context(TemporaryFile()) if self.twice else None  # noqa: SIM115
            return self._kept.setdefault(index, Mappings(self._records, spool))
        path = self.paths[index]
        can_reopen = path != STDIN and (os.path.isfile(path) or os.path.isdir(path))
        stack = self._file_stack if can_reopen else self._stack
        source = open_source(stack, path, self._options, self.expected_fields, twice=self.twice)
        return source if can_reopen else self._kept.setdefault(index, source)


def _split(sources: Sources) -> tuple[list[str], Iterable[Any] | None]:
    """Paths, or else records."""
    if isinstance(sources, str | os.PathLike):
        return [os.path.expanduser(sources)], None
    if isinstance(sources, Mapping | bytes) or not (isinstance(sources, Iterable) or hasattr(sources, "__getitem__")):
        raise usage_error(f"A {type(sources).__name__} is no corpus. Give a path, several, or an iterable of mappings.")
    rest: Iterator[Any] = iter(sources)
    first = list(islice(rest, 1))
    if not (first and isinstance(first[0], str | os.PathLike)):
        return [], chain(first, rest)
    return [os.path.expanduser(each) for each in chain(first, rest)], None


def _joined(earlier: str, consumed: str) -> str:
    return blake3(f"{earlier} {consumed}".encode()).hexdigest(DIGEST_BYTES)

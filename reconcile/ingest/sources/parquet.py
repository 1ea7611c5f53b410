"""Parquet: a record for each row."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from ....cas.errors import TfpCasError
from .byte_stream import ByteStream
from .json_records import BadRecord
from .mappings import entry_of
from .source import CountedSource, Entry

_BATCH_MAX_ROWS, _BATCH_BYTES, _BUFFER_BYTES = 256, 4 << 20, 1 << 20

try:
    arrow: Any = import_module("pyarrow")
    parquet: Any = import_module("pyarrow.parquet")
    from .parquet_values import values_of
except ImportError:
    raise TfpCasError("usage", "Reading Parquet needs pyarrow. Run: pip install 'tfp-cas[parquet]'") from None


class Parquet(CountedSource):
    unit = "row"

    def __init__(self, stream: ByteStream) -> None:
        super().__init__(stream.name)
        with self._reading():
            options = {"pre_buffer": False, "buffer_size": _BUFFER_BYTES, "page_checksum_verification": True}
            self._file = parquet.ParquetFile(stream.rewound(), **options)
            self._names = self._file.schema_arrow.names
            self._annotations = [column.converted_type for column in self._file.schema]
            # Spark's INT96 times are read as nanoseconds, which wrap round outside the years 1677 to 2262.
            self._coarse = None
            if any(column.physical_type == "INT96" for column in self._file.schema):
                self._coarse = parquet.ParquetFile(stream.rewound(), coerce_int96_timestamp_unit="us", **options)
        self._done = 0
        if len(set(self._names)) < len(self._names):
            raise self.unreadable("has two columns with the same name. Rename one.")

    def progress(self) -> tuple[int, int]:
        return self._done, self._file.metadata.num_rows

    def read(self) -> Iterator[Entry]:
        self._done = 0
        with self._reading():
            for group in range(self._file.num_row_groups):
                batch_rows = self._batch_rows(group)
                rows = self._rows(self._file, group, batch_rows)
                if self._coarse:
                    rows = map(_unwrapped, rows, self._rows(self._coarse, group, batch_rows))
                for row in rows:
                    self._done += 1
                    if isinstance(row, BadRecord):
                        yield Entry(self._done, b"", fault=row.reason)
                    else:
                        yield entry_of(self._done, dict(zip(self._names, row, strict=True)))

    def _batch_rows(self, group: int) -> int:
        """How many of a row group's rows to read at once."""
        stored = self._file.metadata.row_group(group)
        # A value that many rows repeat is stored once, so the group's size may say too little.
        first = next(self._file.iter_batches(1, row_groups=[group], use_threads=False), None)
        row_bytes = max(1, stored.total_byte_size // max(stored.num_rows, 1), first.nbytes if first else 0)
        return int(min(_BATCH_MAX_ROWS, 1 + _BATCH_BYTES // row_bytes))

    def _rows(self, file: Any, group: int, batch_rows: int) -> Iterator[Any]:
        for batch in file.iter_batches(batch_rows, row_groups=[group], use_threads=False):
            yield from self._converted(batch)

    def _converted(self, batch: Any) -> list[Any]:
        """Each row's values, or the BadRecord that says why it has none."""
        annotations = iter(self._annotations)
        try:
            return list(zip(*(values_of(column, annotations) for column in batch.columns), strict=True))
        except (BadRecord, UnicodeDecodeError) as error:
            if len(batch) > 1:
                return [row for number in range(len(batch)) for row in self._converted(batch.slice(number, 1))]
            return [error if isinstance(error, BadRecord) else BadRecord("A text or a map's key is not UTF-8.")]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (arrow.ArrowException, OSError, UnicodeDecodeError) as error:
            cause = "text that is not UTF-8" if isinstance(error, UnicodeDecodeError) else str(error).strip()[:200]
            cure = "Get a whole, sound copy that is not encrypted."
            raise self.unreadable(f"cannot be read as Parquet ({cause}). {cure}") from None


def _unwrapped(fine: Any, coarse: Any) -> Any:
    """One value, read with times in nanoseconds and in microseconds. Where the seconds differ, the first wrapped."""
    if isinstance(coarse, BadRecord) or isinstance(fine, BadRecord):
        return coarse
    if isinstance(coarse, dict):
        return dict(map(_unwrapped, fine.items(), coarse.items()))
    if isinstance(coarse, list | tuple):
        return list(map(_unwrapped, fine, coarse))
    return coarse if isinstance(coarse, str) and not fine.startswith(coarse[: len("2030-01-01T00:00:00")]) else fine

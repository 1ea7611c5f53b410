"""Parquet: a record for each row. Only this module needs pyarrow."""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from importlib import import_module
from itertools import islice
from typing import Any

from ....cas.errors import TfpCasError
from ..values import as_text
from .byte_stream import ByteStream
from .json_records import BadRecord
from .mappings import entry_of, plain
from .source import CountedSource, Entry

_BATCH_MAX_ROWS, _BATCH_BYTES, _BUFFER_BYTES = 256, 4 << 20, 1 << 20
_DECIMAL_PLACES = {"s": 0, "ms": 3, "us": 6, "ns": 9}

try:
    # It has no type annotations.
    arrow: Any = import_module("pyarrow")
    parquet: Any = import_module("pyarrow.parquet")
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
            for index in range(self._file.num_row_groups):
                group = self._file.metadata.row_group(index)
                rows = min(_BATCH_MAX_ROWS, 1 + _BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1))
                records = _rows(self._file, index, rows)
                if self._coarse:
                    records = map(_unwrapped, records, _rows(self._coarse, index, rows))
                for row in records:
                    self._done += 1
                    yield entry_of(self._done, dict(zip(self._names, row, strict=True)))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (arrow.ArrowException, OSError, UnicodeDecodeError, BadRecord) as error:
            cause = "text that is not UTF-8" if isinstance(error, UnicodeDecodeError) else str(error).strip()[:200]
            raise self.unreadable(f"cannot be read as Parquet ({cause}). Get a whole, sound copy.") from None


def _rows(file: Any, group: int, batch_rows: int) -> Iterator[Any]:
    for batch in file.iter_batches(batch_rows, row_groups=[group], use_threads=False):
        yield from zip(*map(_values, batch.columns), strict=True)


def _unwrapped(fine: Any, coarse: Any) -> Any:
    """One value, read with times in nanoseconds and in microseconds. Where the seconds differ, the first wrapped."""
    if isinstance(coarse, dict):
        return dict(map(_unwrapped, fine.items(), coarse.items()))
    if isinstance(coarse, list | tuple):
        return list(map(_unwrapped, fine, coarse))
    return coarse if isinstance(coarse, str) and not fine.startswith(coarse[: len("2030-01-01T00:00:00")]) else fine


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise BadRecord("a map or a struct has the same key twice")
    return fields


def _values(column: Any) -> list[Any]:
    """A column as JSON's values, Numbers and bytes. pyarrow's own conversion would lose digits and nanoseconds."""
    kind, types = column.type, arrow.types
    if types.is_dictionary(kind):
        return _values(column.dictionary_decode())
    if isinstance(kind, arrow.FixedShapeTensorType):
        return _values(column.storage)
    if types.is_struct(kind):
        rows = zip(column.is_valid().to_pylist(), *map(_values, column.flatten()), strict=True)
        names = [field.name for field in kind]
        return [_object(list(zip(names, row, strict=True))) if is_valid else None for is_valid, *row in rows]
    if types.is_map(kind):
        pairs = arrow.list_(arrow.struct([("key", kind.key_type), ("value", kind.item_type)]))
        return [
            None if each is None else _object([(_key(pair["key"]), pair["value"]) for pair in each])
            for each in _values(column.cast(pairs))
        ]
    if types.is_nested(kind):
        items = iter(_values(column.flatten()))
        lengths = import_module("pyarrow.compute").list_value_length(column).to_pylist()
        return [None if length is None else list(islice(items, length)) for length in lengths]
    if types.is_duration(kind):
        places, counts = _DECIMAL_PLACES[kind.unit], column.cast(arrow.int64()).to_pylist()
        return [None if each is None else _duration(Decimal(each).scaleb(-places)) for each in counts]
    if types.is_temporal(kind):
        is_zoned = types.is_timestamp(kind) and kind.tz is not None
        texts = (column.cast(arrow.timestamp(kind.unit)) if is_zoned else column).cast(arrow.string()).to_pylist()
        # pyarrow raises nothing for these, and writes a remark in angle brackets.
        if any(each and each.startswith("<") for each in texts):
            raise BadRecord("a date or a time is out of range")
        return [each and _trimmed(each).replace(" ", "T") + "Z" * is_zoned for each in texts]
    if types.is_float32(kind):
        # Widened directly, 1.1 would become 1.100000023841858.
        column = column.cast(arrow.string()).cast(arrow.float64())
    if types.is_string(kind) or types.is_primitive(kind):
        return list(column.to_pylist())
    return [plain(each) for each in column.to_pylist()]


def _key(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else as_text(value)


def _duration(seconds: Decimal) -> str:
    return f"{'-' * (seconds < 0)}PT{_trimmed(format(abs(seconds), 'f'))}S"


def _trimmed(text: str) -> str:
    """Without the zeros that say only which unit the file counts in."""
    return text.rstrip("0").removesuffix(".") if "." in text else text

"""A Parquet column as JSON's values, Numbers and bytes. pyarrow's own conversion would lose digits and nanoseconds."""

import struct
from collections.abc import Iterator
from decimal import Decimal
from importlib import import_module
from itertools import islice
from typing import Any

from ..values import RenderError, as_text
from .json_records import BadRecord
from .mappings import plain

# It has no type annotations.
arrow: Any = import_module("pyarrow")

_DECIMAL_PLACES = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def values_of(column: Any, annotations: Iterator[str]) -> list[Any]:
    """`annotations` gives the Parquet type of each innermost column in turn, since pyarrow drops some of them.

    Raises BadRecord or UnicodeDecodeError.
    """
    kind, types = column.type, arrow.types
    if types.is_dictionary(kind):
        return values_of(column.dictionary_decode(), annotations)
    if isinstance(kind, arrow.BaseExtensionType) and not isinstance(kind, arrow.UuidType | arrow.Bool8Type):
        return values_of(column.storage, annotations)
    if types.is_struct(kind):
        names = [field.name for field in kind]
        if len(set(names)) < len(names):
            raise BadRecord("A struct has two fields with the same name. Rename one.")
        rows = zip(*(values_of(each, annotations) for each in column.flatten()), strict=True)
        are_valid = column.is_valid().to_pylist()
        return [dict(zip(names, row, strict=True)) if ok else None for ok, row in zip(are_valid, rows, strict=True)]
    if types.is_map(kind):
        pairs = arrow.list_(arrow.struct([("key", kind.key_type), ("value", kind.item_type)]))
        # Parquet says that the last value of a repeated key counts.
        return [
            None if each is None else {_key(pair["key"]): pair["value"] for pair in each}
            for each in values_of(column.cast(pairs), annotations)
        ]
    if types.is_nested(kind):
        items = iter(values_of(column.flatten(), annotations))
        lengths = import_module("pyarrow.compute").list_value_length(column).to_pylist()
        return [None if length is None else list(islice(items, length)) for length in lengths]
    return _scalars(column, next(annotations))


def _scalars(column: Any, annotation: str) -> list[Any]:
    kind, types = column.type, arrow.types
    if annotation in ("ENUM", "JSON"):
        return [each.decode() if isinstance(each, bytes) else each for each in column.to_pylist()]
    if annotation == "INTERVAL":
        return [each and _interval(*struct.unpack("<III", each)) for each in column.to_pylist()]
    if types.is_duration(kind):
        places, counts = _DECIMAL_PLACES[kind.unit], column.cast(arrow.int64()).to_pylist()
        return [None if each is None else f"{'-' * (each < 0)}PT{_seconds(abs(each), places)}" for each in counts]
    if types.is_temporal(kind):
        is_zoned = types.is_timestamp(kind) and kind.tz is not None
        texts = (column.cast(arrow.timestamp(kind.unit)) if is_zoned else column).cast(arrow.string()).to_pylist()
        # pyarrow raises nothing for these, and writes a remark in angle brackets.
        if any(each and each.startswith("<") for each in texts):
            raise BadRecord("A date or a time is out of range.")
        return [each and _trimmed(each).replace(" ", "T") + "Z" * is_zoned for each in texts]
    if types.is_float16(kind):
        return [each and _shortest_half(each) for each in column.cast(arrow.float64()).to_pylist()]
    if types.is_float32(kind):
        # Widened directly, 1.1 would become 1.100000023841858.
        column = column.cast(arrow.string()).cast(arrow.float64())
    if types.is_string(kind) or types.is_primitive(kind):
        return list(column.to_pylist())
    return [plain(each) for each in column.to_pylist()]


def _key(value: Any) -> str:
    try:
        return value.decode() if isinstance(value, bytes) else as_text(value)
    except RenderError:
        raise BadRecord("A map has a key that cannot be written as text.") from None


def _shortest_half(value: float) -> float:
    """The number with the fewest decimal places that is the same 16-bit float, such as 1.1 for 1.099609375."""
    for places in range(13):
        if struct.pack("e", rounded := round(value, places)) == struct.pack("e", value):
            return rounded
    return value


def _interval(months: int, days: int, milliseconds: int) -> str:
    return f"P{months}M{days}DT{_seconds(milliseconds, 3)}"


def _seconds(count: int, places: int) -> str:
    return _trimmed(format(Decimal(count).scaleb(-places), "f")) + "S"


def _trimmed(text: str) -> str:
    """Without the zeros that say only which unit the file counts in."""
    return text.rstrip("0").removesuffix(".") if "." in text else text

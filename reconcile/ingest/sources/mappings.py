"""Records that a Python program hands over, such as a dataset's or a query's rows."""

import pickle
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, time
from decimal import Decimal
from typing import IO, Any
from uuid import UUID

import msgspec

from ..values import Number
from .json_records import BadRecord
from .source import CountedSource, Entry

_encode = msgspec.json.Encoder(enc_hook=lambda number: msgspec.Raw(repr(number))).encode


def entry_of(number: int, fields: dict[str, Any]) -> Entry:
    """For fields that are JSON's values, Numbers and bytes."""
    try:
        return Entry(number, _encode(fields), fields)
    except UnicodeEncodeError:
        return Entry(number, b"", fault="A value holds half of a surrogate pair. Write the whole character.")


def plain(value: Any) -> Any:
    """The value that a file would have given for it. Raises BadRecord."""
    if value is None or type(value) in (str, int, bool, float, bytes):
        return value
    # sqlite3.Row has keys, and is no Mapping.
    if isinstance(value, Mapping) or hasattr(value, "keys"):
        return {key if isinstance(key, str) else str(key): plain(value[key]) for key in value.keys()}  # noqa: SIM118
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, Decimal):
        return Number(format(value, "f")) if value.is_finite() else float("nan")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if isinstance(value, UUID):
        return str(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars.
        return plain(value.tolist())
    try:
        # Subclasses of the plain types, such as an enum's members.
        return msgspec.to_builtins(value) if not isinstance(value, set | frozenset) else _refuse(value)
    except TypeError:
        return _refuse(value)


def _refuse(value: Any) -> None:
    raise BadRecord(f"A value is a {type(value).__name__}. Give text, bytes, a number, a list or a mapping instead.")


class Mappings(CountedSource):
    unit = "record"

    def __init__(self, records: Iterable[Any], spool: IO[bytes] | None) -> None:
        """An iterable may give its records only once. To be read again, they are first written to `spool`."""
        super().__init__("the iterable")
        self._entries = (_entry(number, record) for number, record in enumerate(records, 1))
        self._spool, self._count = spool, 0
        if spool:
            for entry in self._entries:
                pickle.dump(entry, spool)
                self._count += 1

    def read(self) -> Iterator[Entry]:
        if (spool := self._spool) is None:
            return self._entries
        spool.seek(0)
        return (pickle.load(spool) for _ in range(self._count))


def _entry(number: int, record: Any) -> Entry:
    try:
        if not isinstance(fields := plain(record), dict):
            raise BadRecord(f"The record is a {type(record).__name__}. Give a mapping from field names to values.")
    except BadRecord as error:
        return Entry(number, b"", fault=error.reason)
    except RecursionError:
        return Entry(number, b"", fault="The record is nested hundreds deep, or holds itself.")
    return entry_of(number, fields)

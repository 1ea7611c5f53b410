"""An index from hashes to row ids that stays quick to add to at millions of rows.

Hashes are random, so in one big B-tree each new one dirties a page of its own. Here new keys go to a small `recent`
table, and each write moves a narrow, dense slice of it to the big `settled` one. Keys are 44-bit prefixes: the caller
confirms each hit against the row it names.
"""

from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

from .database import Database, json_array

KEY_DIGITS = 11
_SLICES = 64
_SLICE_WIDTH = 16**KEY_DIGITS // _SLICES
_IDS_PER_SLICE = 1024


def key_of(hex_digits: str, start: int = 0) -> int:
    return int(hex_digits[start : start + KEY_DIGITS], 16)


class KeyIndex:
    def __init__(self, database: Database, name: str) -> None:
        self._database = database
        self._tables = self._recent, self._settled = f"{name}_recent", f"{name}_settled"

    def schema(self) -> str:
        return "".join(
            f"CREATE TABLE {table} (key INTEGER NOT NULL, id INTEGER NOT NULL, PRIMARY KEY (key, id)) WITHOUT ROWID;"
            for table in self._tables
        )

    def find(self, keys: Iterable[int]) -> list[int]:
        """The ids under all of these keys."""
        hits = (f"SELECT t.id FROM json_each(?1) j CROSS JOIN {table} t ON t.key = j.value" for table in self._tables)
        return [row[0] for row in self._database.rows(" UNION ALL ".join(hits), json_array(sorted(keys)))]

    def present(self, keys: Iterable[int]) -> set[int]:
        """The keys that have an id, however many that may be."""
        found = " OR ".join(f"EXISTS (SELECT 1 FROM {table} WHERE key = j.value)" for table in self._tables)
        rows = self._database.rows(f"SELECT j.value FROM json_each(?) j WHERE {found}", json_array(sorted(keys)))
        return {row[0] for row in rows}

    def ids_under(self, key: int) -> Iterator[int]:
        """One key's ids, lowest first, fetched only as far as they are wanted."""
        after = 0
        later = " UNION ALL ".join(f"SELECT id FROM {table} WHERE key = ?1 AND id > ?2" for table in self._tables)
        while rows := self._database.rows(f"{later} ORDER BY id LIMIT 16", key, after):
            yield from (row[0] for row in rows)
            after = rows[-1][0]

    def add(self, entries: Sequence[tuple[int, int]]) -> None:
        """Add `(key, id)` pairs, given in the order of their ids."""
        if not entries:
            return
        self._database.insert(f"OR IGNORE INTO {self._recent}", sorted(entries, key=itemgetter(0)))
        first, last = (entries[0][1] - 1) // _IDS_PER_SLICE, entries[-1][1] // _IDS_PER_SLICE
        # The ids choose the slices, so the sweep round the key space needs no state of its own.
        for turn in range(max(first, last - _SLICES, _SLICES), last):
            low = turn % _SLICES * _SLICE_WIDTH
            in_slice = f"FROM {self._recent} WHERE key >= {low} AND key < {low + _SLICE_WIDTH}"
            self._database.rows(f"INSERT OR IGNORE INTO {self._settled} SELECT key, id {in_slice}")
            self._database.rows(f"DELETE {in_slice}")

    def remove(self, entries: Sequence[tuple[int, int]]) -> None:
        for table in self._tables:
            self._database.change(f"DELETE FROM {table} WHERE key = ? AND id = ?", entries)

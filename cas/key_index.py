"""An index from hashes to row ids that stays quick to add to at millions of rows.

Hashes are random, so in one big B-tree each new one dirties a page of its own. Here new keys go to a small `recent`
table, and each write moves a narrow, dense slice of it to the big `settled` one. Keys are 44-bit prefixes: the caller
confirms each hit against the row it names. A miss is confirmed by `require_sound`,
from checksums: one for each slice, and within that one for each bucket of the settled table. So a lookup reads only
the keys near its own.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

from .backend import Index
from .counters import Counters
from .database import json_array
from .errors import damaged

KEY_DIGITS = 11
_SLICES = 64
_SLICE_WIDTH = 16**KEY_DIGITS // _SLICES
_BUCKETS_PER_SLICE = 256
_BUCKET_WIDTH = _SLICE_WIDTH // _BUCKETS_PER_SLICE
_IDS_PER_SLICE = 1024
# A checksum is the sum of `(key + id * _FACTOR) % _PRIME + 1` over its entries. Any flipped bit changes it.
_FACTOR, _PRIME = 40503, 2**31 - 1
_CHECKSUM = f"CAST(coalesce(sum((key + id * {_FACTOR}) % {_PRIME} + 1), 0) AS INTEGER)"
_LISTED = "CAST(j.value AS INTEGER)"


def key_of(hex_digits: str, start: int = 0) -> int:
    return int(hex_digits[start : start + KEY_DIGITS], 16)


def schema(name: str) -> str:
    return "".join(
        f"CREATE TABLE {table} (key INTEGER NOT NULL, id INTEGER NOT NULL, PRIMARY KEY (key, id)) WITHOUT ROWID;"
        for table in (f"{name}_recent", f"{name}_settled")
    )


def buckets_schema(name: str) -> str:
    return f"CREATE TABLE IF NOT EXISTS {name}_buckets (bucket INTEGER PRIMARY KEY, total INTEGER NOT NULL)"


class KeyIndex:
    def __init__(self, index: Index, tallies: Counters, name: str) -> None:
        self._index, self._tallies, self._name = index, tallies, name
        self._tables = self._recent, self._settled = f"{name}_recent", f"{name}_settled"
        self._buckets = f"{name}_buckets"
        # What has been checked since another connection last wrote. A slice says whether any of it had settled.
        self._sound_slices: dict[int, bool] = {}
        self._sound_buckets: set[int] = set()
        self._generation: object = None

    def find(self, keys: Iterable[int]) -> list[int]:
        """The ids under all of these keys."""
        return [row[0] for row in self._index.rows(*self.query_for(keys))]

    def query_for(self, keys: Iterable[int]) -> tuple[str, str]:
        """The query that `find` runs and its one parameter, for use within a larger statement."""
        hits = (
            f"SELECT t.id FROM json_each(?1) j CROSS JOIN {table} t WHERE t.key = {_LISTED}" for table in self._tables
        )
        return " UNION ALL ".join(hits), json_array(sorted(keys))

    def present(self, keys: Iterable[int]) -> set[int]:
        """The keys that have an id, however many that may be."""
        found = " OR ".join(f"EXISTS (SELECT 1 FROM {table} WHERE key = {_LISTED})" for table in self._tables)
        rows = self._index.rows(f"SELECT {_LISTED} FROM json_each(?) j WHERE {found}", json_array(sorted(keys)))
        return {row[0] for row in rows}

    def ids_under(self, key: int) -> Iterator[int]:
        """One key's ids, lowest first, fetched only as far as they are wanted."""
        after = -1
        later = " UNION ALL ".join(f"SELECT id FROM {table} WHERE key = ?1 AND id > ?2" for table in self._tables)
        while rows := self._index.rows(f"{later} ORDER BY id LIMIT 16", key, after):
            yield from (row[0] for row in rows)
            after = rows[-1][0]

    def require_sound(self, keys: Iterable[int]) -> None:
        """Fail unless the index holds all that was ever added near these keys. Format 1 has no checksums."""
        with self._index.reading():
            if self._index.format() == 1:
                return
            if (generation := self._index.generation()) != self._generation:
                self._sound_slices, self._sound_buckets, self._generation = {}, set(), generation
            buckets = {key // _BUCKET_WIDTH for key in keys} - self._sound_buckets
            if slices := {each // _BUCKETS_PER_SLICE for each in buckets} - self._sound_slices.keys():
                self._check_slices(slices)
            if buckets := {each for each in buckets if self._sound_slices[each // _BUCKETS_PER_SLICE]}:
                self._check_buckets(buckets)

    def sums(self) -> Counter[str]:
        """Each slice's checksum as it is now, under the name that it is kept by."""
        parts = (f"(SELECT {_CHECKSUM} FROM {each} WHERE {_in_listed('key', _SLICE_WIDTH)})" for each in self._tables)
        rows = self._index.rows(
            f"SELECT {_LISTED}, {' + '.join(parts)} FROM json_each(?) j", json_array(range(_SLICES))
        )
        return Counter({self._tally(number): total for number, total in rows})

    def add(self, entries: Sequence[tuple[int, int]]) -> None:
        """Add `(key, id)` pairs that the index lacks, given in the order of their ids."""
        if not entries:
            return
        unique = sorted(set(entries), key=itemgetter(0))
        self._index.insert(self._recent, unique, if_new=True)
        self._add_to_sums(unique, 1)
        first, last = (entries[0][1] - 1) // _IDS_PER_SLICE, entries[-1][1] // _IDS_PER_SLICE
        # The ids choose the slices, so the sweep round the key space needs no state of its own.
        for turn in range(max(first, last - _SLICES, _SLICES), last):
            in_slice = f"FROM {self._recent} WHERE {_within(turn % _SLICES)}"
            self._index.rows(f"INSERT OR IGNORE INTO {self._settled} SELECT key, id {in_slice}")
            self._add_to_buckets(in_slice)
            self._index.rows(f"DELETE {in_slice}")

    def remove(self, entries: Sequence[tuple[int, int]]) -> None:
        delete = "DELETE FROM {} WHERE key = ? AND id = ?"
        recent, settled = (
            [each for each in entries if self._index.change(delete.format(table), [each])] for table in self._tables
        )
        self._add_to_sums(recent + settled, -1)
        self._index.change(
            f"UPDATE {self._buckets} SET total = total - ? WHERE bucket = ?",
            [((key + number * _FACTOR) % _PRIME + 1, key // _BUCKET_WIDTH) for key, number in settled],
        )

    def restore(self, entries: Sequence[tuple[int, int]]) -> None:
        """Add those pairs that are missing. The caller then saves the checksums afresh."""
        self._index.change(f"DELETE FROM {self._recent} WHERE key = ? AND id = ?", entries)
        self._index.insert(self._settled, sorted(entries), if_new=True)

    def restore_from(self, select: str) -> None:
        """Like `restore`, for the pairs that a query gives."""
        for pairs in (f"SELECT key, id FROM {self._recent}", select):
            self._index.rows(f"INSERT OR IGNORE INTO {self._settled} {pairs} ORDER BY key")
        self._index.rows(f"DELETE FROM {self._recent}")

    def clear(self) -> None:
        for table in self._tables:
            self._index.rows(f"DELETE FROM {table}")

    def recount_buckets(self) -> None:
        self._index.rows(f"DELETE FROM {self._buckets}")
        self._add_to_buckets(f"FROM {self._settled} WHERE true")

    def has_sound_buckets(self) -> bool:
        kept = self._index.rows(f"SELECT bucket, total FROM {self._buckets} WHERE total != 0")
        return set(kept) == set(self._index.rows(_by_bucket(f"FROM {self._settled}")))

    def _add_to_buckets(self, entries: str) -> None:
        self._index.rows(
            f"INSERT INTO {self._buckets} {_by_bucket(entries)} "
            f"ON CONFLICT (bucket) DO UPDATE SET total = {self._buckets}.total + excluded.total"
        )

    def _check_slices(self, numbers: set[int]) -> None:
        select = (
            f"SELECT {_LISTED}, (SELECT {_CHECKSUM} FROM {self._recent} WHERE {_in_listed('key', _SLICE_WIDTH)}), "
            f"(SELECT CAST(coalesce(sum(total), 0) AS INTEGER) FROM {self._buckets} "
            f"WHERE {_in_listed('bucket', _BUCKETS_PER_SLICE)}), "
            f"coalesce((SELECT total FROM tallies WHERE name = '{self._name} ' || j.value), 0) FROM json_each(?) j"
        )
        for number, recent, settled, kept in self._index.rows(select, json_array(numbers)):
            if recent + settled != kept:
                raise damaged("One of the store's indexes")
            self._sound_slices[number] = bool(settled)

    def _check_buckets(self, numbers: set[int]) -> None:
        found = f"SELECT {_CHECKSUM} FROM {self._settled} WHERE {_in_listed('key', _BUCKET_WIDTH)}"
        kept = f"coalesce((SELECT total FROM {self._buckets} WHERE bucket = {_LISTED}), 0)"
        if self._index.rows(f"SELECT 1 FROM json_each(?) j WHERE ({found}) != {kept}", json_array(sorted(numbers))):
            raise damaged("One of the store's indexes")
        self._sound_buckets |= numbers

    def _add_to_sums(self, entries: Iterable[tuple[int, int]], sign: int) -> None:
        sums = [0] * _SLICES
        for key, number in entries:
            sums[key // _SLICE_WIDTH] += (key + number * _FACTOR) % _PRIME + 1
        self._tallies.add_each({self._tally(number): sign * total for number, total in enumerate(sums) if total})

    def _tally(self, number: int) -> str:
        return f"{self._name} {number}"


def _by_bucket(entries: str) -> str:
    return f"SELECT key / {_BUCKET_WIDTH}, {_CHECKSUM} {entries} GROUP BY 1"


def _in_listed(column: str, width: int) -> str:
    return f"{column} >= {_LISTED} * {width} AND {column} < ({_LISTED} + 1) * {width}"


def _within(number: int) -> str:
    return f"key >= {number * _SLICE_WIDTH} AND key < {(number + 1) * _SLICE_WIDTH}"

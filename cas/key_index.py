"""An index from hashes to row ids that stays quick to add to at millions of rows.

Hashes are random, so in one big B-tree each new one dirties a page of its own. Here new keys go to a small `recent`
table, and each write moves a narrow, dense slice of it to the big `settled` one. Keys are 44-bit prefixes: the caller
confirms each hit against the row it names. A miss is confirmed by `require_sound`, from a checksum of each slice.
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
_IDS_PER_SLICE = 1024
# A slice's checksum is the sum of `(key + id * _FACTOR) % _PRIME + 1` over its entries. Any flipped bit changes it.
_FACTOR, _PRIME = 40503, 2**31 - 1
_KEY = "CAST(j.value AS INTEGER)"


def key_of(hex_digits: str, start: int = 0) -> int:
    return int(hex_digits[start : start + KEY_DIGITS], 16)


def schema(name: str) -> str:
    return "".join(
        f"CREATE TABLE {table} (key INTEGER NOT NULL, id INTEGER NOT NULL, PRIMARY KEY (key, id)) WITHOUT ROWID;"
        for table in (f"{name}_recent", f"{name}_settled")
    )


class KeyIndex:
    def __init__(self, index: Index, tallies: Counters, name: str) -> None:
        self._index, self._tallies, self._name = index, tallies, name
        self._tables = self._recent, self._settled = f"{name}_recent", f"{name}_settled"
        # The slices that have been checked since another connection last wrote.
        self._sound: set[int] = set()
        self._generation: object = None

    def find(self, keys: Iterable[int]) -> list[int]:
        """The ids under all of these keys."""
        hits = (f"SELECT t.id FROM json_each(?1) j CROSS JOIN {table} t WHERE t.key = {_KEY}" for table in self._tables)
        return [row[0] for row in self._index.rows(" UNION ALL ".join(hits), json_array(sorted(keys)))]

    def present(self, keys: Iterable[int]) -> set[int]:
        """The keys that have an id, however many that may be."""
        found = " OR ".join(f"EXISTS (SELECT 1 FROM {table} WHERE key = {_KEY})" for table in self._tables)
        rows = self._index.rows(f"SELECT {_KEY} FROM json_each(?) j WHERE {found}", json_array(sorted(keys)))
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
                self._sound, self._generation = set(), generation
            for number in {key // _SLICE_WIDTH for key in keys} - self._sound:
                if self._sum(number) != self._tallies.total(self._tally(number)):
                    raise damaged("One of the store's indexes")
                self._sound.add(number)

    def sums(self) -> Counter[str]:
        """Each slice's checksum as it is now, under the name that it is kept by."""
        return Counter({self._tally(number): self._sum(number) for number in range(_SLICES)})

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
            self._index.rows(f"DELETE {in_slice}")

    def remove(self, entries: Sequence[tuple[int, int]]) -> None:
        deletes = [f"DELETE FROM {table} WHERE key = ? AND id = ?" for table in self._tables]
        self._add_to_sums([each for each in entries for sql in deletes if self._index.change(sql, [each])], -1)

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

    def _add_to_sums(self, entries: Iterable[tuple[int, int]], sign: int) -> None:
        sums = [0] * _SLICES
        for key, number in entries:
            sums[key // _SLICE_WIDTH] += (key + number * _FACTOR) % _PRIME + 1
        self._tallies.add_each({self._tally(number): sign * total for number, total in enumerate(sums) if total})

    def _sum(self, number: int) -> int:
        select = f"SELECT sum((key + id * {_FACTOR}) % {_PRIME}), count(*)"
        rows = [self._index.rows(f"{select} FROM {table} WHERE {_within(number)}")[0] for table in self._tables]
        return sum(int(total or 0) + count for total, count in rows)

    def _tally(self, number: int) -> str:
        return f"{self._name} {number}"


def _within(number: int) -> str:
    return f"key >= {number * _SLICE_WIDTH} AND key < {(number + 1) * _SLICE_WIDTH}"

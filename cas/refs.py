"""Refs: names for typed JSON values, changed only by compare-and-swap, with every earlier value kept."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Struct

from .counters import Counters
from .database import PAGE_ROWS, Database, json_array
from .errors import TfpCasError, damaged
from .key_index import KeyIndex, key_of
from .operations import Operation
from .ref_versions import DELETED, checksum, insert_versions, last_version

SCHEMA = """
CREATE TABLE refs (
    kind TEXT NOT NULL, name TEXT NOT NULL, version INTEGER NOT NULL, scope TEXT, PRIMARY KEY (kind, name)
) WITHOUT ROWID;
"""
TAG_INDEX = "tag_keys"
_COLUMNS = "v.version, v.operation, v.previous, v.sha256, CAST(v.value AS BLOB)"
_CURRENT = "refs r LEFT JOIN ref_versions v ON v.version = r.version"

T = TypeVar("T")


class Ref(Struct, Generic[T], gc=False):
    """One version of a ref."""

    name: str
    version: int
    operation: int
    previous: int | None
    value: T


class Swap(Struct, Generic[T], gc=False):
    """Set `name` to `value`, provided that it is still at `expected` (None: that it does not exist)."""

    name: str
    expected: Ref[T] | None
    value: T
    # A group to list the ref under.
    scope: str | None = None
    # Hex digests to find this version by.
    tags: Sequence[str] = ()


class Refs(Generic[T]):
    """The refs of one kind."""

    def __init__(self, database: Database, counters: Counters, kind: str, value_type: type[T]) -> None:
        self.kind = kind
        self._database = database
        self._counters = counters
        self._value_type = value_type
        self._tags = KeyIndex(database, TAG_INDEX)

    def get(self, name: str) -> Ref[T] | None:
        return self.get_many([name]).get(name)

    def value(self, name: str) -> T | None:
        ref = self.get(name)
        return ref.value if ref else None

    def get_many(self, names: Iterable[str]) -> dict[str, Ref[T]]:
        rows = self._database.rows(
            f"SELECT r.name, {_COLUMNS} FROM json_each(?) j CROSS JOIN {_CURRENT} "
            "WHERE r.kind = ? AND r.name = j.value",
            json_array(names),
            self.kind,
        )
        return {ref.name: ref for ref in self._decode(rows)}

    def existing(self, names: Iterable[str]) -> list[str]:
        """Those of `names` that are refs, whatever the state of their values."""
        select = "SELECT j.value FROM json_each(?) j CROSS JOIN refs r WHERE r.kind = ? AND r.name = j.value"
        return [row[0] for row in self._database.rows(select, json_array(names), self.kind)]

    def is_empty(self) -> bool:
        return not self._database.rows("SELECT 1 FROM refs WHERE kind = ? LIMIT 1", self.kind)

    def scan(self, *, scope: str | None = None, after: str = "") -> Iterator[Ref[T]]:
        """Refs in name order, as they stood when the scan began. Writers can commit between its pages."""
        horizon = last_version(self._database)
        while rows := self._database.rows(
            f"SELECT r.name, {_COLUMNS} FROM {_CURRENT} "
            "WHERE r.kind = ?1 AND r.name > ?2 AND (?3 IS NULL OR r.scope = ?3) ORDER BY r.name LIMIT ?4",
            *(self.kind, after, scope, PAGE_ROWS),
        ):
            for ref in self._decode(rows):
                if ref.version <= horizon:
                    yield ref
                elif earlier := next((each for each in self.history(ref) if each.version <= horizon), None):
                    yield earlier
            after = rows[-1][0]

    def history(self, ref: Ref[T]) -> Iterator[Ref[T]]:
        """`ref`, then each value that it had before."""
        yield ref
        while ref.previous is not None:
            earlier = self.at_version(ref.previous)
            if earlier is None or earlier.name != ref.name or earlier.version >= ref.version:
                raise damaged(f"The history of {self.kind} {ref.name}")
            yield (ref := earlier)

    def at_version(self, version: int) -> Ref[T] | None:
        found = self._versions("v.version = ?", version)
        return found[0] if found else None

    def versions_after(self, version: int) -> Iterator[Ref[T]]:
        """Every value that any ref of this kind has been given since then, oldest first."""
        while page := self._versions("v.version > ? ORDER BY v.version LIMIT ?", version, PAGE_ROWS):
            yield from page
            version = page[-1].version

    def possible_tags(self, tags: Collection[str]) -> list[str]:
        """A quick sieve: no version has any of the tags that this leaves out."""
        present = self._tags.present({key_of(tag) for tag in tags})
        return [tag for tag in tags if key_of(tag) in present] if present else []

    def tagged(self, tag: str) -> Iterator[Ref[T]]:
        """Versions that may have this tag, oldest first. Only a prefix is indexed, so check each one's value."""
        return filter(None, map(self.at_version, self._tags.ids_under(key_of(tag))))

    def set(self, operation: Operation, name: str, expected: Ref[T] | None, value: T) -> None:
        self.swap(operation, [Swap(name, expected, value)])

    def swap(self, operation: Operation, swaps: Sequence[Swap[T]]) -> None:
        if not swaps:
            return
        kind, encode = self.kind, msgspec.json.Encoder().encode
        first = self._append(operation, [(swap.name, swap.expected, encode(swap.value)) for swap in swaps])
        numbered = list(enumerate(swaps, first))
        new = [(kind, swap.name, version, swap.scope) for version, swap in numbered if swap.expected is None]
        moved = [(version, kind, swap.name, swap.expected.version) for version, swap in numbered if swap.expected]
        try:
            self._database.insert("OR FAIL INTO refs", new)
        except sqlite3.IntegrityError:
            raise self._lost_race() from None
        update = "UPDATE refs SET version = ? WHERE kind = ? AND name = ? AND version = ?"
        if moved and self._database.change(update, moved) != len(moved):
            raise self._lost_race()
        self._tags.add([(key_of(tag), version) for version, swap in numbered for tag in swap.tags])
        self._counters.add(f"refs.{kind}", len(new))

    def delete(self, operation: Operation, expected: Ref[T]) -> None:
        self._append(operation, [(expected.name, expected, DELETED)])
        row = (self.kind, expected.name, expected.version)
        if not self._database.change("DELETE FROM refs WHERE kind = ? AND name = ? AND version = ?", [row]):
            raise self._lost_race()
        self._counters.add(f"refs.{self.kind}", -1)

    def _append(self, operation: Operation, values: Iterable[tuple[str, Ref[T] | None, bytes]]) -> int:
        first, kind = last_version(self._database) + 1, self.kind
        insert_versions(
            self._database,
            (
                (version, operation.id, old.version if old else None, kind, name, value)
                for version, (name, old, value) in enumerate(values, first)
            ),
        )
        return first

    def _versions(self, where: str, *parameters: object) -> list[Ref[T]]:
        select = f"SELECT v.name, {_COLUMNS} FROM ref_versions v WHERE v.kind = ? AND v.value != ? AND {where}"
        return self._decode(self._database.rows(select, self.kind, DELETED, *parameters))

    @cached_property
    def decoder(self) -> msgspec.json.Decoder[T]:
        return msgspec.json.Decoder(self._value_type)

    def _decode(self, rows: list[Any]) -> list[Ref[T]]:
        kind, decode = self.kind, self.decoder.decode
        for name, version, operation, previous, digest, value in rows:
            if value is None or checksum(version, operation, previous, kind, name, value) != digest:
                raise damaged(f"The record of {kind} {name}")
        return [
            Ref(name, version, operation, previous, decode(value))
            for name, version, operation, previous, _, value in rows
        ]

    def _lost_race(self) -> TfpCasError:
        return TfpCasError("stale_server_state", f"Another writer changed the same {self.kind} first. Try again.")

"""Refs: names for typed JSON values, changed only by compare-and-swap, with every earlier value kept."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Struct

from .backend import Index, KeyTaken
from .counters import Counters
from .database import json_array
from .errors import TfpCasError, damaged
from .key_index import KeyIndex, key_of
from .operations import Operation
from .ref_copies import copies_table
from .ref_lookups import COLUMNS, current_named, current_page, require_whole_scope, scope_tally
from .ref_versions import DELETED, checksum, insert_versions, is_sound, last_version, sound_version_pages

SCHEMA = """
CREATE TABLE refs (
    kind TEXT NOT NULL, name TEXT NOT NULL, version INTEGER NOT NULL, scope TEXT, PRIMARY KEY (kind, name)
) WITHOUT ROWID;
"""
SCOPE_SCHEMA = "CREATE INDEX IF NOT EXISTS refs_by_scope ON refs (kind, scope, name, version) WHERE scope IS NOT NULL"
TAG_INDEX = "tag_keys"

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
    # A group to list the ref under. It is set when the ref is made, and does not change.
    scope: str | None = None
    # Hex digests to find this version by.
    tags: Sequence[str] = ()


class Refs(Generic[T]):
    """The refs of one kind. A read gives the right answer or fails with `corrupt_object`, also about what is absent."""

    def __init__(
        self,
        index: Index,
        counters: Counters,
        tallies: Counters,
        tags: KeyIndex,
        kind: str,
        value_type: type[T],
        scope_of: Callable[[T], str | None] | None,
    ) -> None:
        self.kind = kind
        self._index = index
        self._counters, self._tallies = counters, tallies
        self._value_type, self._scope_of = value_type, scope_of
        self._tags = tags

    def get(self, name: str) -> Ref[T] | None:
        return self.get_many([name]).get(name)

    def value(self, name: str) -> T | None:
        ref = self.get(name)
        return ref.value if ref else None

    def get_many(self, names: Iterable[str]) -> dict[str, Ref[T]]:
        rows = current_named(self._index, self.kind, names)
        return {ref.name: ref for ref in self._decode(rows)}

    def checksums(self, names: Iterable[str]) -> dict[str, bytes | None]:
        """For the key of a cache: a ref's checksum changes whenever its value does. No value is read or checked."""
        return dict(current_named(self._index, self.kind, names, "v.sha256"))

    def existing(self, names: Iterable[str]) -> list[str]:
        """Those of `names` that are refs, whatever the state of their values. Only for reporting damage."""
        # Not a join, which PostgreSQL may run by reading the whole list once for each ref.
        select = "SELECT j.value FROM json_each(?) j WHERE (SELECT 1 FROM refs WHERE kind = ? AND name = j.value) = 1"
        return [row[0] for row in self._index.rows(select, json_array(names), self.kind)]

    def is_empty(self) -> bool:
        with self._index.reading():
            tables = "refs", copies_table(self._index)
            return not any(
                self._index.rows(f"SELECT 1 FROM {each} WHERE kind = ? LIMIT 1", self.kind) for each in tables
            )

    def count(self, scope: str) -> int | None:
        """How many refs a scope has, or None in a store of format 1, which does not keep count."""
        return self._tallies.total(scope_tally(self.kind, scope)) if self._index.format() > 1 else None

    def scan(self, *, scope: str | None = None, after: str = "") -> Iterator[Ref[T]]:
        """Refs in name order, as they stood when the scan began. Writers can commit between its pages."""
        if scope is not None and self._scope_of and self._index.format() == 1:
            # Format 1 has nothing to check a ref's scope against, so it is taken from the value, which is checked.
            yield from (ref for ref in self.scan(after=after) if self._scope_of(ref.value) == scope)
            return
        horizon = last_version(self._index)
        if scope is not None:
            require_whole_scope(self._index, self._tallies, self.kind, scope)
        while rows := current_page(self._index, self.kind, scope, after):
            for ref in self._decode(rows):
                if ref.version <= horizon:
                    yield ref
                elif earlier := next((each for each in self.history(ref) if each.version <= horizon), None):
                    yield earlier
            after = rows[-1][0]

    def history(self, ref: Ref[T]) -> Iterator[Ref[T]]:
        """`ref`, then each value that it had before."""
        yield ref
        while earlier := self.previous_of([ref])[0]:
            yield (ref := earlier)

    def previous_of(self, refs: Sequence[Ref[T]]) -> list[Ref[T] | None]:
        """The value that each had just before, if it had one. They are read together."""
        found = self.at_versions([ref.previous for ref in refs if ref.previous is not None])
        earlier = [found.get(ref.previous or 0) for ref in refs]
        for ref, each in zip(refs, earlier, strict=True):
            if ref.previous is not None and (each is None or each.name != ref.name or each.version >= ref.version):
                raise damaged(f"The history of {self.kind} {ref.name}")
        return earlier

    def at_versions(self, versions: Collection[int]) -> dict[int, Ref[T]]:
        """Those of these versions that are values of this kind."""
        if len(versions) < 2:
            return {version: ref for version in versions if (ref := self.at_version(version))}
        listed = "v.version IN (SELECT value FROM json_each(?))"
        return {each.version: each for each in self._versions(listed, json_array(versions))}

    def at_version(self, version: int) -> Ref[T] | None:
        found = self._versions("v.version = ?", version)
        return found[0] if found else None

    def versions_after(self, version: int) -> Iterator[Ref[T]]:
        """Every value that any ref of this kind has been given since then, oldest first."""
        # Every kind's versions are checked, since damage may be to the kind.
        for page in sound_version_pages(self._index, version):
            for each in page:
                if each.kind == self.kind and each.value != DELETED:
                    yield Ref(each.name, each.version, each.operation, each.previous, self.decoder.decode(each.value))

    def possible_tags(self, tags: Collection[str]) -> list[str]:
        """A quick sieve: no version has any of the tags that this leaves out."""
        keys = {key_of(tag) for tag in tags}
        self._tags.require_sound(keys)
        present = self._tags.present(keys)
        return [tag for tag in tags if key_of(tag) in present] if present else []

    def tagged(self, tag: str) -> Iterator[Ref[T]]:
        """Versions that may have this tag, oldest first. Only a prefix is indexed, so check each one's value."""
        self._tags.require_sound([key_of(tag)])
        for version in self._tags.ids_under(key_of(tag)):
            if ref := self.at_version(version):
                yield ref
            elif not is_sound(self._index, version):
                raise damaged(f"Ref version {version}")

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
            self._index.insert("refs", new)
        except KeyTaken:
            raise self._lost_race() from None
        copy = "INSERT OR IGNORE INTO ref_copies SELECT kind, name, version FROM ref_versions WHERE version >= ?"
        if new and self._index.change(f"{copy} AND previous IS NULL", [(first,)]) != len(new):
            raise damaged(f"The record of a {kind}")
        self._change_both("UPDATE {} SET version = ? WHERE kind = ? AND name = ? AND version = ?", moved)
        scopes = Counter([row[3] for row in new])
        self._tallies.add_each(
            {scope_tally(kind, scope): count for scope, count in scopes.items() if scope is not None}
        )
        self._tags.add([(key_of(tag), version) for version, swap in numbered for tag in swap.tags])
        self._counters.add(f"refs.{kind}", len(new))

    def delete(self, operation: Operation, expected: Ref[T]) -> None:
        self._append(operation, [(expected.name, expected, DELETED)])
        row = (self.kind, expected.name, expected.version)
        scope = self._index.value("SELECT scope FROM refs WHERE kind = ? AND name = ?", self.kind, expected.name)
        self._change_both("DELETE FROM {} WHERE kind = ? AND name = ? AND version = ?", [row])
        if scope is not None:
            self._tallies.add(scope_tally(self.kind, scope), -1)
        self._counters.add(f"refs.{self.kind}", -1)

    def _change_both(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        if rows and self._index.change(sql.format("refs"), rows) != len(rows):
            raise self._lost_race()
        if rows and self._index.change(sql.format("ref_copies"), rows) != len(rows):
            raise damaged(f"The record of a {self.kind}")

    def _append(self, operation: Operation, values: Iterable[tuple[str, Ref[T] | None, bytes]]) -> int:
        first, kind = last_version(self._index) + 1, self.kind
        insert_versions(
            self._index,
            (
                (version, operation.id, old.version if old else None, kind, name, value)
                for version, (name, old, value) in enumerate(values, first)
            ),
        )
        return first

    def _versions(self, where: str, *parameters: object) -> list[Ref[T]]:
        select = f"SELECT v.name, {COLUMNS} FROM ref_versions v WHERE v.kind = ? AND v.value != ? AND {where}"
        return self._decode(self._index.rows(select, self.kind, DELETED, *parameters))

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

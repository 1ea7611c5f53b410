"""Objects by sha256. Every read checks the hash."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from io import BytesIO
from typing import IO

from msgspec import Struct

from .blob import PACKED_MAX_BYTES, PREFIX, Blob, address_of
from .counters import Counters
from .database import PAGE_ROWS, Database, json_array
from .errors import TfpCasError, damaged
from .key_index import KeyIndex, key_of
from .large_objects import LargeObjects, Opener, changed_while_read

SCHEMA = """
CREATE TABLE objects (
    id INTEGER PRIMARY KEY, sha256 BLOB NOT NULL, size INTEGER NOT NULL, public INTEGER NOT NULL, data BLOB
);
CREATE TABLE damaged_objects (address TEXT PRIMARY KEY) WITHOUT ROWID;
"""
_DIGITS = len(PREFIX)
_READ_TOGETHER = 128


class StoredObject(Struct, gc=False):
    """`public` is set once the bytes have been published in the open, and is never cleared."""

    id: int
    address: str
    size: int
    public: bool


class Objects:
    def __init__(self, database: Database, large: LargeObjects, counters: Counters) -> None:
        self._database = database
        self._counters = counters
        self.large = large
        self.index = KeyIndex(database, "object_keys")

    def find(self, addresses: Collection[str]) -> dict[str, StoredObject]:
        with self._database.reading():
            ids = self.index.find({key_of(address, _DIGITS) for address in addresses})
            candidates = self._select("id IN (SELECT value FROM json_each(?))", json_array(ids)) if ids else []
        wanted = set(addresses) if candidates else ()
        return {stored.address: stored for stored in candidates if stored.address in wanted}

    def scan(self) -> Iterator[StoredObject]:
        return self._scan("1")

    def in_files(self) -> Iterator[StoredObject]:
        return self._scan(f"size > {PACKED_MAX_BYTES}")

    def removable(self) -> Iterator[StoredObject]:
        """Public objects are the history of public hashes, and stay. A damaged row may hold no true hash at all."""
        return self._scan("public = 0 OR 'sha256:' || lower(hex(sha256)) IN damaged_objects")

    def still_has(self, stored: StoredObject) -> bool:
        return self._select("id = ?", stored.id) == [stored]

    def open(self, address: str) -> IO[bytes]:
        with self._database.reading():
            stored = self._stored(address)
            if stored.size <= PACKED_MAX_BYTES:
                return BytesIO(self._checked([stored])[address])
        try:
            with self._database.clear_errors():
                return self.large.open(address)
        except TfpCasError:
            # gc may have taken it since it was found.
            self._stored(address)
            raise

    def read(self, address: str) -> bytes:
        with self.open(address) as stream:
            return stream.read()

    def read_small(self, addresses: Collection[str]) -> dict[str, bytes]:
        """Many objects at once. Large ones, and those that the store lacks, are left out."""
        with self._database.reading():
            return self._checked([each for each in self.find(addresses).values() if each.size <= PACKED_MAX_BYTES])

    def packed(self, objects: Sequence[StoredObject]) -> Iterator[tuple[StoredObject, bytes | None]]:
        """Each packed object with its bytes, or with None if they do not match its address."""
        select = "SELECT id, CAST(data AS BLOB) FROM objects WHERE id IN (SELECT value FROM json_each(?))"
        for start in range(0, len(objects), _READ_TOGETHER):
            page = objects[start : start + _READ_TOGETHER]
            found = dict(self._database.rows(select, json_array(stored.id for stored in page)))
            for stored in page:
                data = found.get(stored.id)
                yield stored, data if data is not None and address_of(data) == stored.address else None

    def put(self, blobs: Iterable[Blob], opener: Opener | None = None, *, public: bool = False) -> None:
        """Store each blob once, inside a transaction. A copy already there is checked, and replaced if damaged."""

        def open_blob(blob: Blob) -> IO[bytes]:
            return opener(blob) if opener and blob.data is None else BytesIO(blob.data or b"")

        unique = {blob.address: blob for blob in blobs}
        if large := [blob for blob in unique.values() if blob.size > PACKED_MAX_BYTES]:
            self.large.write(large, open_blob)
        known = self.find(unique)
        small = [stored for stored in known.values() if unique[stored.address].size <= PACKED_MAX_BYTES]
        unsound = {stored.address for stored, data in self.packed(small) if data is None}
        for address, stored in known.items():
            blob = unique[address]
            if stored.size != blob.size or address in unsound:
                self._database.rows(
                    "UPDATE objects SET size = ?, data = ? WHERE id = ?", blob.size, _pack(blob, open_blob), stored.id
                )
        if public:
            hidden = [(stored.id,) for stored in known.values() if not stored.public]
            self._database.change("UPDATE objects SET public = 1 WHERE id = ?", hidden)
        self._insert([blob for blob in unique.values() if blob.address not in known], open_blob, public)
        if healed := self.known_damaged() & unique.keys():
            self._database.change("DELETE FROM damaged_objects WHERE address = ?", [(each,) for each in healed])

    def known_damaged(self) -> set[str]:
        """What the last fsck found, so that even a publication of noops can heal it."""
        return {row[0] for row in self._database.rows("SELECT address FROM damaged_objects")}

    def record_damaged(self, addresses: Iterable[str]) -> None:
        self._database.rows("DELETE FROM damaged_objects")
        self._database.change("INSERT INTO damaged_objects VALUES (?)", [(each,) for each in addresses])

    def remove(self, objects: Iterable[StoredObject]) -> None:
        """Delete these rows inside a transaction, unless they have changed since they were read. Files stay."""
        delete = "DELETE FROM objects WHERE id = ? AND 'sha256:' || lower(hex(sha256)) = ? AND (public != 0) = ?"
        gone = [each for each in objects if self._database.change(delete, [(each.id, each.address, each.public)])]
        self.index.remove([(key_of(each.address[_DIGITS:] or "0"), each.id) for each in gone])
        self._database.change("DELETE FROM damaged_objects WHERE address = ?", [(each.address,) for each in gone])
        self._counters.add("objects", -len(gone))
        self._counters.add("object_bytes", -sum(each.size for each in gone))

    def _stored(self, address: str) -> StoredObject:
        stored = self.find([address]).get(address)
        if stored is None:
            raise TfpCasError("not_found", f"The store has no object {address}.")
        return stored

    def _scan(self, where: str) -> Iterator[StoredObject]:
        """By ranges of ids, so that no one statement keeps writers waiting, however few rows match."""
        start = 0
        while (first := self._database.value("SELECT min(id) FROM objects WHERE id >= ?", start)) is not None:
            start = max(start, first) + PAGE_ROWS
            yield from self._select(f"id >= ? AND id < ? AND ({where}) ORDER BY id", first, start)

    def _insert(self, blobs: list[Blob], opener: Opener, public: bool) -> None:
        first = self._database.value("SELECT coalesce(max(id), 0) + 1 FROM objects")
        flag = int(public)
        self._database.insert(
            "OR FAIL INTO objects",
            (
                (number, bytes.fromhex(blob.address[_DIGITS:]), blob.size, flag, _pack(blob, opener))
                for number, blob in enumerate(blobs, first)
            ),
        )
        self.index.add([(key_of(blob.address, _DIGITS), number) for number, blob in enumerate(blobs, first)])
        self._counters.add("objects", len(blobs))
        self._counters.add("object_bytes", sum(blob.size for blob in blobs))

    def _select(self, where: str, *parameters: object) -> list[StoredObject]:
        rows = self._database.rows(
            f"SELECT id, lower(hex(sha256)), CAST(size AS INTEGER), public FROM objects WHERE {where}", *parameters
        )
        return [StoredObject(number, PREFIX + digits, size or 0, bool(flag)) for number, digits, size, flag in rows]

    def _checked(self, objects: Sequence[StoredObject]) -> dict[str, bytes]:
        contents = {}
        for stored, data in self.packed(objects):
            if data is None:
                raise damaged(f"Object {stored.address}")
            contents[stored.address] = data
        return contents


def _pack(blob: Blob, opener: Opener) -> bytes | None:
    if blob.size > PACKED_MAX_BYTES:
        return None
    if blob.data is not None:
        return blob.data
    with opener(blob) as stream:
        data = stream.read(blob.size + 1)
    if address_of(data) != blob.address:
        raise changed_while_read(blob)
    return data

"""Objects by sha256. Every read checks the hash."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from hashlib import sha256
from io import BytesIO
from typing import IO

from msgspec import Struct

from .backend import Index, LargeObjects, Opener
from .blob import PACKED_MAX_BYTES, PREFIX, Blob, address_of
from .counters import Counters
from .database import PAGE_ROWS, json_array
from .errors import TfpCasError, damaged
from .key_index import KeyIndex, key_of
from .large_objects import changed_while_read
from .pages import in_pages

SCHEMA = """
CREATE TABLE objects (
    id INTEGER PRIMARY KEY, sha256 BLOB NOT NULL, size INTEGER NOT NULL, public INTEGER NOT NULL, data BLOB
);
CREATE TABLE damaged_objects (address TEXT PRIMARY KEY) WITHOUT ROWID;
"""
# The rows whose `public` is 0. A flipped bit there would open sealed bytes, so the two must agree.
PRIVATE_SCHEMA = "CREATE TABLE IF NOT EXISTS private_objects (id INTEGER PRIMARY KEY)"
KEY_INDEX = "object_keys"
# No row has this id. The index lists a published object under it once its row is lost, so that it is not "absent".
_LOST = 0
_DIGITS = len(PREFIX)
_READ_TOGETHER = 128
_COLUMNS = "id, lower(hex(sha256)), CAST(size AS INTEGER), public"


class StoredObject(Struct, gc=False):
    """`public` is set once the bytes have been published in the open, and is never cleared."""

    id: int
    address: str
    size: int
    public: bool


class Objects:
    def __init__(
        self,
        index: Index,
        large: LargeObjects,
        counters: Counters,
        keys: KeyIndex,
        never_published: Callable[[set[str]], set[str]],
    ) -> None:
        """`never_published` picks out the addresses that no ref published. It is slow, and used only on format 1."""
        self._index = index
        self._counters = counters
        self._never_published = never_published
        self.large = large
        self.keys = keys

    def find(self, addresses: Collection[str]) -> dict[str, StoredObject]:
        """Those that the store has. Fails if damage could be hiding one, or has changed whether one is public."""
        with self._index.reading():
            found = self.locate(addresses)
            self._require_absent([address for address in addresses if address not in found])
            if self._index.format() > 1:
                doubtful = self.mismarked(found.values())
            else:
                doubtful = sorted(self._never_published({each.address for each in found.values() if each.public}))
        if doubtful:
            raise damaged(f"The record of whether {doubtful[0]} is public")
        return found

    def locate(self, addresses: Collection[str]) -> dict[str, StoredObject]:
        """Like `find`, but takes the rows as they are. Use it only where a wrong answer can do no harm."""
        return self._locate(addresses, [key_of(address, _DIGITS) for address in addresses])

    def _locate(self, addresses: Collection[str], keys: Iterable[int]) -> dict[str, StoredObject]:
        if not addresses:
            return {}
        ids, parameter = self.keys.query_for(set(keys))
        candidates = self._select(f"id IN ({ids})", parameter)
        wanted = set(addresses) if candidates else ()
        return {stored.address: stored for stored in candidates if stored.address in wanted}

    def mismarked(self, objects: Collection[StoredObject]) -> list[str]:
        """The addresses of those whose two records of being public disagree."""
        select = "SELECT id FROM private_objects WHERE id IN (SELECT value FROM json_each(?))"
        private = {row[0] for row in self._index.rows(select, json_array(each.id for each in objects))}
        return [each.address for each in objects if each.public == (each.id in private)]

    def ids_listed_for(self, address: str) -> list[int]:
        return self.keys.find([key_of(address, _DIGITS)])

    def restore_keys(self) -> None:
        """List every row in the index under the address that it has now."""
        for page in in_pages(self.scan(), PAGE_ROWS):
            self.keys.restore([(_key(each), each.id) for each in page])

    def mark_lost(self, addresses: Iterable[str]) -> None:
        self.keys.restore([(key_of(address, _DIGITS), _LOST) for address in addresses])

    def scan(self) -> Iterator[StoredObject]:
        return self._scan("true")

    def checked_pages(self) -> Iterator[tuple[list[StoredObject], list[StoredObject]]]:
        """Pages of all objects, each with those whose rows do not hold their true bytes, as no large object's does."""
        select = f"SELECT {_COLUMNS}, CAST(data AS BLOB) FROM objects WHERE id > ? ORDER BY id LIMIT {_READ_TOGETHER}"
        after = -1
        while rows := self._index.rows(select, after):
            page = [StoredObject(row[0], PREFIX + row[1], row[2] or 0, bool(row[3])) for row in rows]
            yield (
                page,
                [
                    each
                    for each, (_, digits, size, _, data) in zip(page, rows, strict=True)
                    if data is None or len(data) != size or sha256(data).hexdigest() != digits
                ],
            )
            after = max(after + 1, page[-1].id)

    def without_data(self) -> Iterator[StoredObject]:
        """The rows of the large objects."""
        return self._scan("typeof(data) = 'null'")

    def removable(self) -> Iterator[StoredObject]:
        """Public objects are the history of public hashes, and stay. A damaged row may hold no true hash at all."""
        return self._scan("public = 0 OR 'sha256:' || lower(hex(sha256)) IN (SELECT address FROM damaged_objects)")

    def still_has(self, stored: StoredObject) -> bool:
        return self._select("id = ?", stored.id) == [stored]

    def open(self, address: str) -> IO[bytes]:
        # Bytes that match their hash are right whenever they were read, so only a failure needs a transaction.
        for _, data in self.packed(self.locate([address]).values()):
            if data is not None:
                return BytesIO(data)
        with self._index.reading():
            stored = self._stored(address)
            if stored.size <= PACKED_MAX_BYTES:
                return BytesIO(self._checked([stored])[address])
        try:
            with self._index.clear_errors():
                return self.large.open(address)
        except TfpCasError:
            # gc may have taken it since it was found.
            self._stored(address)
            raise

    def read(self, address: str) -> bytes:
        with self.open(address) as stream:
            return stream.read()

    def read_small(self, addresses: Collection[str]) -> dict[str, bytes]:
        """Many objects at once. Large ones, and those that cannot be found, are left out."""
        with self._index.reading():
            return self._checked([each for each in self.locate(addresses).values() if each.size <= PACKED_MAX_BYTES])

    def with_data(self, objects: Iterable[StoredObject]) -> Iterator[tuple[StoredObject, bytes | None]]:
        """Each object with the bytes in its row, unchecked. A large object has none there."""
        select = "SELECT id, CAST(data AS BLOB) FROM objects WHERE id IN (SELECT value FROM json_each(?))"
        for page in in_pages(objects, _READ_TOGETHER):
            found = dict(self._index.rows(select, json_array(stored.id for stored in page)))
            for stored in page:
                yield stored, found.get(stored.id)

    def packed(self, objects: Iterable[StoredObject]) -> Iterator[tuple[StoredObject, bytes | None]]:
        """Each small object with its bytes, or with None if they do not match its address."""
        for stored, data in self.with_data(objects):
            yield stored, data if data is not None and address_of(data) == stored.address else None

    def put(self, blobs: Iterable[Blob], opener: Opener | None = None, *, public: bool = False) -> None:
        """Store each blob once, inside a transaction. A copy already there is checked, and replaced if damaged."""
        open_blob = _from_memory_or(opener)
        unique = {blob.address: blob for blob in blobs}
        if large := [blob for blob in unique.values() if blob.size > PACKED_MAX_BYTES]:
            self.large.write(large, open_blob)
        keys = {address: key_of(address, _DIGITS) for address in unique}
        known = self._locate(unique, keys.values())
        small = [stored for stored in known.values() if unique[stored.address].size <= PACKED_MAX_BYTES]
        unsound = {stored.address for stored, data in self.packed(small) if data is None}
        for address, stored in known.items():
            blob = unique[address]
            if stored.size != blob.size or address in unsound:
                self._index.rows(
                    "UPDATE objects SET size = ?, data = ? WHERE id = ?", blob.size, _pack(blob, open_blob), stored.id
                )
        if public and known:
            hidden = [(stored.id,) for stored in known.values() if not stored.public]
            self._index.change("UPDATE objects SET public = 1 WHERE id = ?", hidden)
            ids = json_array(stored.id for stored in known.values())
            self._index.rows("DELETE FROM private_objects WHERE id IN (SELECT value FROM json_each(?))", ids)
        self._insert([blob for blob in unique.values() if blob.address not in known], keys, open_blob, public)
        if healed := self.known_damaged() & unique.keys():
            self._index.change("DELETE FROM damaged_objects WHERE address = ?", [(each,) for each in healed])

    def write_ahead(self, blobs: Iterable[Blob], opener: Opener) -> None:
        """Upload the large ones before taking a turn, so that other writers need not wait while `put` does it."""
        if large := {blob.address: blob for blob in blobs if blob.size > PACKED_MAX_BYTES}:
            with self._index.clear_errors():
                self.large.write_ahead(list(large.values()), _from_memory_or(opener))

    def known_damaged(self) -> set[str]:
        """What the last fsck found, so that even a publication of noops can heal it."""
        return {row[0] for row in self._index.rows("SELECT address FROM damaged_objects")}

    def record_damaged(self, addresses: Iterable[str]) -> None:
        self._index.rows("DELETE FROM damaged_objects")
        self._index.change("INSERT INTO damaged_objects VALUES (?)", [(each,) for each in addresses])

    def remove(self, objects: Iterable[StoredObject]) -> None:
        """Delete these rows inside a transaction, unless they have changed since they were read. Files stay."""
        delete = "DELETE FROM objects WHERE id = ? AND 'sha256:' || lower(hex(sha256)) = ? AND (public != 0) = ?"
        gone = [each for each in objects if self._index.change(delete, [(each.id, each.address, each.public)])]
        self.keys.remove([(_key(each), each.id) for each in gone])
        self._index.change("DELETE FROM private_objects WHERE id = ?", [(each.id,) for each in gone])
        self._index.change("DELETE FROM damaged_objects WHERE address = ?", [(each.address,) for each in gone])
        self._counters.add("objects", -len(gone))
        self._counters.add("object_bytes", -sum(each.size for each in gone))

    def _stored(self, address: str) -> StoredObject:
        with self._index.reading():
            if stored := self.locate([address]).get(address):
                return stored
            self._require_absent([address])
        raise TfpCasError("not_found", f"The store has no object {address}.")

    def _require_absent(self, addresses: Collection[str]) -> None:
        """Fail unless these addresses, which were not found, were truly never stored."""
        keys = {key_of(address, _DIGITS): address for address in addresses}
        if not keys:
            return
        self.keys.require_sound(keys)
        # The index lists something for these, which must be a sound object whose address merely begins the same.
        for key in self.keys.present(keys):
            ids = self.keys.find([key])
            others = [each for each in self._with_ids(ids) if _key(each) == key and self._is_sound(each)]
            if len(others) != len(ids):
                raise damaged(f"Object {keys[key]}")

    def _is_sound(self, stored: StoredObject) -> bool:
        if stored.size > PACKED_MAX_BYTES:
            return self.large.size_if_sound(stored.address) == stored.size
        return all(data is not None for _, data in self.packed([stored]))

    def _with_ids(self, ids: Iterable[int]) -> list[StoredObject]:
        return self._select("id IN (SELECT value FROM json_each(?))", json_array(ids))

    def _scan(self, where: str) -> Iterator[StoredObject]:
        """By ranges of ids, so that no one statement keeps writers waiting, however few rows match."""
        start = 0
        while (first := self._index.value("SELECT min(id) FROM objects WHERE id >= ?", start)) is not None:
            start = max(start, first) + PAGE_ROWS
            yield from self._select(f"id >= ? AND id < ? AND ({where}) ORDER BY id", first, start)

    def _insert(self, blobs: list[Blob], keys: dict[str, int], opener: Opener, public: bool) -> None:
        first = self._index.value("SELECT coalesce(max(id), 0) + 1 FROM objects")
        flag = int(public)
        # sqlite3 binds a bytearray at once, where for bytes it first searches for an adapter.
        self._index.insert(
            "objects",
            (
                (number, bytearray.fromhex(blob.address[_DIGITS:]), blob.size, flag, _pack(blob, opener))
                for number, blob in enumerate(blobs, first)
            ),
        )
        # An id is used again if its row was lost.
        self._index.rows("DELETE FROM private_objects WHERE id >= ?", first)
        if not public:
            self._index.rows("INSERT INTO private_objects SELECT id FROM objects WHERE id >= ?", first)
        self.keys.add([(keys[blob.address], number) for number, blob in enumerate(blobs, first)])
        self._counters.add_each({"objects": len(blobs), "object_bytes": sum(blob.size for blob in blobs)})

    def _select(self, where: str, *parameters: object) -> list[StoredObject]:
        rows = self._index.rows(f"SELECT {_COLUMNS} FROM objects WHERE {where}", *parameters)
        return [StoredObject(number, PREFIX + digits, size or 0, bool(flag)) for number, digits, size, flag in rows]

    def _checked(self, objects: Sequence[StoredObject]) -> dict[str, bytes]:
        contents = {}
        for stored, data in self.packed(objects):
            if data is None:
                raise damaged(f"Object {stored.address}")
            contents[stored.address] = data
        return contents


def _from_memory_or(opener: Opener | None) -> Opener:
    return lambda blob: opener(blob) if opener and blob.data is None else BytesIO(blob.data or b"")


def _key(stored: StoredObject) -> int:
    # A damaged row may have no digits at all.
    return key_of(stored.address[_DIGITS:] or "0")


def _pack(blob: Blob, opener: Opener) -> bytearray | None:
    if blob.size > PACKED_MAX_BYTES:
        return None
    if blob.data is not None:
        return bytearray(blob.data)
    with opener(blob) as stream:
        data = stream.read(blob.size + 1)
    if address_of(data) != blob.address:
        raise changed_while_read(blob)
    return bytearray(data)

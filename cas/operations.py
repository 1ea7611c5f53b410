"""The operation log: one entry for each transaction that changed a ref. It is never edited."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

import msgspec
from msgspec import Struct

from .database import PAGE_ROWS, Database
from .errors import damaged

SCHEMA = "CREATE TABLE operations (id INTEGER PRIMARY KEY, sha256 BLOB NOT NULL, entry BLOB NOT NULL);"


class Operation(Struct):
    id: int
    command: str
    user: str
    at: str
    # The ref versions after this one are this operation's and its successors'.
    after_version: int
    details: dict[str, Any] = {}


class Operations:
    def __init__(self, database: Database) -> None:
        self._database = database

    def last_id(self) -> int:
        return int(self._database.value("SELECT coalesce(max(id), 0) FROM operations"))

    def append(self, operation: Operation) -> None:
        entry = msgspec.json.encode(operation)
        self._database.rows("INSERT INTO operations VALUES (?, ?, ?)", operation.id, sha256(entry).digest(), entry)

    def get(self, number: int) -> Operation:
        found = self._select("id = ?", number)
        if not found:
            raise damaged(f"Operation {number}")
        return found[0]

    def newest_first(self) -> Iterator[Operation]:
        before = self.last_id() + 1
        while page := self._select("id < ? ORDER BY id DESC LIMIT ?", before, PAGE_ROWS):
            yield from page
            before = page[-1].id

    def _select(self, where: str, *parameters: object) -> list[Operation]:
        rows = self._database.rows(f"SELECT id, sha256, CAST(entry AS BLOB) FROM operations WHERE {where}", *parameters)
        for number, digest, entry in rows:
            if sha256(entry or b"").digest() != digest:
                raise damaged(f"Operation {number}")
        return [msgspec.json.decode(entry, type=Operation) for _, _, entry in rows]

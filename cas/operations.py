"""The operation log: one entry for each transaction that changed a ref. It is never edited."""

from collections.abc import Collection, Iterator
from hashlib import sha256
from typing import Any

import msgspec
from msgspec import Struct

from .backend import Index
from .database import PAGE_ROWS, json_array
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
    def __init__(self, index: Index) -> None:
        self._index = index

    def last_id(self) -> int:
        return int(self._index.value("SELECT coalesce(max(id), 0) FROM operations"))

    def append(self, operation: Operation) -> None:
        entry = msgspec.json.encode(operation)
        self._index.rows("INSERT INTO operations VALUES (?, ?, ?)", operation.id, sha256(entry).digest(), entry)

    def get(self, number: int) -> Operation:
        found = self._select("id = ?", number)
        if not found:
            raise damaged(f"Operation {number}")
        return found[0]

    def get_many(self, numbers: Collection[int]) -> dict[int, Operation]:
        found = {each.id: each for each in self._select("id IN (SELECT value FROM json_each(?))", json_array(numbers))}
        if lost := set(numbers) - found.keys():
            raise damaged(f"Operation {min(lost)}")
        return found

    def newest_first(self, before: int | None = None) -> Iterator[Operation]:
        end = self.last_id() + 1
        before = end if before is None else min(before, end)
        while before > 1:
            page = self._select("id < ? ORDER BY id DESC LIMIT ?", before, PAGE_ROWS)
            # The numbers have no gaps, so a short page or a jump means that an operation is lost.
            if len(page) != min(PAGE_ROWS, before - 1) or page[-1].id != before - len(page):
                raise damaged("The operation log")
            yield from page
            before = page[-1].id

    def _select(self, where: str, *parameters: object) -> list[Operation]:
        rows = self._index.rows(f"SELECT id, sha256, CAST(entry AS BLOB) FROM operations WHERE {where}", *parameters)
        found = []
        for number, digest, entry in rows:
            is_sound = sha256(entry or b"").digest() == digest
            if not is_sound or (operation := msgspec.json.decode(entry, type=Operation)).id != number:
                raise damaged(f"Operation {number}")
            found.append(operation)
        return found

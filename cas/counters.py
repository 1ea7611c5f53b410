"""Running totals by name, so that nothing has to scan the store to know them."""

from collections import Counter
from collections.abc import Mapping

import msgspec

from .backend import Index


def schema(table: str) -> str:
    return f"CREATE TABLE {table} (name TEXT PRIMARY KEY, total INTEGER NOT NULL) WITHOUT ROWID"


class Counters:
    def __init__(self, index: Index, table: str) -> None:
        self._index, self._table = index, table

    def add(self, name: str, amount: int) -> None:
        self.add_each({name: amount})

    def add_each(self, amounts: Mapping[str, int]) -> None:
        if changed := {name: amount for name, amount in amounts.items() if amount}:
            self._index.rows(
                f"INSERT INTO {self._table} SELECT key, CAST(value AS INTEGER) FROM json_each(?) pairs WHERE true "
                f"ON CONFLICT (name) DO UPDATE SET total = {self._table}.total + excluded.total",
                msgspec.json.encode(changed).decode(),
            )

    def total(self, name: str) -> int:
        return self._index.value(f"SELECT total FROM {self._table} WHERE name = ?", name) or 0

    def totals(self) -> Counter[str]:
        rows = self._index.rows(f"SELECT name, CAST(total AS INTEGER) FROM {self._table}")
        # Damage can change a value's type. Such a total counts as lost, which fsck reports and repairs.
        return Counter({name: total for name, total in rows if isinstance(name, str) and total is not None})

    def replace(self, totals: Mapping[str, int]) -> None:
        """Make these the only totals."""
        self._index.rows(f"DELETE FROM {self._table}")
        self.add_each(totals)

"""Running totals, so that a summary of the store never has to scan it."""

from collections import Counter

from .database import Database

SCHEMA = "CREATE TABLE counters (name TEXT PRIMARY KEY, total INTEGER NOT NULL) WITHOUT ROWID;"


class Counters:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, name: str, amount: int) -> None:
        if amount:
            self._database.rows(
                "INSERT INTO counters VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET total = total + ?2", name, amount
            )

    def totals(self) -> Counter[str]:
        return Counter(dict(self._database.rows("SELECT name, total FROM counters")))

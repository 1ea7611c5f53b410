"""Every value that a ref has had, numbered from 1 with no gaps. A version is never edited or removed."""

from collections.abc import Iterable
from hashlib import sha256

from .database import Database

SCHEMA = """
CREATE TABLE ref_versions (
    version INTEGER PRIMARY KEY, operation INTEGER NOT NULL, previous INTEGER,
    kind TEXT NOT NULL, name TEXT NOT NULL, sha256 BLOB NOT NULL, value BLOB NOT NULL
);
"""
DELETED = b"null"

# version, operation, previous, kind, name, value
Row = tuple[int, int, int | None, str, str, bytes]


def last_version(database: Database) -> int:
    return int(database.value("SELECT coalesce(max(version), 0) FROM ref_versions"))


def checksum(version: int, operation: int, previous: int | None, kind: str, name: str, value: bytes) -> bytes:
    # Covers the whole row, so that a ref which points at another's value, or has lost its history, is caught.
    return sha256(f"{version} {operation} {previous or 0} {kind} {name}\n".encode() + value).digest()


def insert_versions(database: Database, rows: Iterable[Row]) -> None:
    database.change(
        "INSERT INTO ref_versions (version, operation, previous, kind, name, value, sha256) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        ((*row, checksum(*row)) for row in rows),
    )

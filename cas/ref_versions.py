"""Every value that a ref has had, numbered from 1 with no gaps. A version is never edited or removed."""

from collections.abc import Iterable, Iterator
from hashlib import sha256

from msgspec import Struct

from .database import PAGE_ROWS, Database

SCHEMA = """
CREATE TABLE ref_versions (
    version INTEGER PRIMARY KEY, operation INTEGER NOT NULL, previous INTEGER,
    kind TEXT NOT NULL, name TEXT NOT NULL, sha256 BLOB NOT NULL, value BLOB NOT NULL
);
"""
DELETED = b"null"

# version, operation, previous, kind, name, value
Row = tuple[int, int, int | None, str, str, bytes]


class Version(Struct, gc=False):
    """A version of any kind of ref, as it was found. `current` and `scope` are the ref's, if it still exists."""

    version: int
    previous: int | None
    kind: str
    name: str
    value: bytes
    is_sound: bool
    current: int | None
    scope: str | None

    @property
    def subject(self) -> str:
        return f"{self.kind} {self.name}"


def last_version(database: Database) -> int:
    return int(database.value("SELECT coalesce(max(version), 0) FROM ref_versions"))


def checksum(version: int, operation: int, previous: int | None, kind: str, name: str, value: bytes) -> bytes:
    # Covers the whole row, so that a ref which points at another's value, or has lost its history, is caught.
    return sha256(f"{version} {operation} {previous or 0} {kind} {name}\n".encode() + value).digest()


def version_pages(database: Database, after: int = 0) -> Iterator[list[Version]]:
    """Oldest first, up to the newest that there is when the last page is read. Damage is marked, not raised."""
    while True:
        rows = database.rows(
            "SELECT v.version, v.operation, v.previous, coalesce(CAST(v.kind AS TEXT), ''), "
            "coalesce(CAST(v.name AS TEXT), ''), coalesce(CAST(v.value AS BLOB), x''), v.sha256, "
            "CAST(r.version AS INTEGER), r.scope FROM ref_versions v LEFT JOIN refs r USING (kind, name) "
            "WHERE v.version > ? ORDER BY v.version LIMIT ?",
            *(after, PAGE_ROWS),
        )
        page = []
        for version, operation, previous, kind, name, value, digest, current, scope in rows:
            is_sound = checksum(version, operation, previous, kind, name, value) == digest
            page.append(Version(version, previous, kind, name, value, is_sound, current, scope))
        yield page
        if len(rows) < PAGE_ROWS:
            return
        after = max(after + 1, rows[-1][0])


def insert_versions(database: Database, rows: Iterable[Row]) -> None:
    columns = "version, operation, previous, kind, name, value, sha256"
    database.insert(f"OR FAIL INTO ref_versions ({columns})", ((*row, checksum(*row)) for row in rows))

"""Every value that a ref has had, numbered from 1 with no gaps. A version is never edited or removed."""

from collections.abc import Iterable, Iterator
from hashlib import sha256

from msgspec import Struct

from .backend import Index
from .database import PAGE_ROWS, json_array
from .errors import damaged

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
    operation: int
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


def last_version(index: Index) -> int:
    return int(index.value("SELECT coalesce(max(version), 0) FROM ref_versions"))


def last_operation(index: Index) -> int:
    """The operation that wrote the last version."""
    return index.value("SELECT CAST(operation AS INTEGER) FROM ref_versions ORDER BY version DESC LIMIT 1") or 0


def refs_astray(index: Index) -> list[str]:
    """The kind and name of each ref that leads to no value of its own."""
    rows = index.rows(
        "SELECT CAST(r.kind || ' ' || r.name AS BLOB) FROM refs r LEFT JOIN ref_versions v USING (version) "
        "WHERE v.kind IS NOT r.kind OR v.name IS NOT r.name OR v.value = ?",
        DELETED,
    )
    return [(subject or b"").decode(errors="replace") for (subject,) in rows]


def checksum(version: int, operation: int, previous: int | None, kind: str, name: str, value: bytes) -> bytes:
    # Covers the whole row, so that a ref which points at another's value, or has lost its history, is caught.
    return sha256(f"{version} {operation} {previous or 0} {kind} {name}\n".encode() + value).digest()


def is_sound(index: Index, version: int) -> bool:
    """Whether this version is there, and matches its checksum."""
    return any(each.version == version and each.is_sound for each in next(version_pages(index, version - 1, 1)))


def version_pages(index: Index, after: int = 0, size: int = PAGE_ROWS) -> Iterator[list[Version]]:
    """Oldest first, up to the newest that there is when the last page is read. Damage is marked, not raised."""
    while True:
        rows = index.rows(
            "SELECT v.version, v.operation, v.previous, coalesce(CAST(v.kind AS TEXT), ''), "
            "coalesce(CAST(v.name AS TEXT), ''), coalesce(CAST(v.value AS BLOB), CAST('' AS BLOB)), v.sha256, "
            "CAST(r.version AS INTEGER), r.scope FROM ref_versions v LEFT JOIN refs r USING (kind, name) "
            "WHERE v.version > ? ORDER BY v.version LIMIT ?",
            *(after, size),
        )
        page = []
        for version, operation, previous, kind, name, value, digest, current, scope in rows:
            matches = checksum(version, operation, previous, kind, name, value) == digest
            page.append(Version(version, operation, previous, kind, name, value, matches, current, scope))
        yield page
        if len(rows) < size:
            return
        after = max(after + 1, rows[-1][0])


def sound_version_pages(index: Index, after: int) -> Iterator[list[Version]]:
    """Like `version_pages`, but a version that is damaged or lost raises an error."""
    for page in version_pages(index, after):
        for each in page:
            after += 1
            if each.version != after or not each.is_sound:
                raise damaged(f"Ref version {after}")
        yield page


def earlier_values(index: Index, page: Iterable[Version]) -> dict[int | None, bytes]:
    """By version, the values that came just before these. They are not checked."""
    select = "SELECT version, CAST(value AS BLOB) FROM ref_versions WHERE version IN (SELECT value FROM json_each(?))"
    return dict(index.rows(select, json_array(each.previous for each in page if each.previous)))


def insert_versions(index: Index, rows: Iterable[Row]) -> None:
    # sqlite3 binds a bytearray at once, where for bytes it first searches for an adapter.
    index.insert("ref_versions", ((*row[:5], bytearray(checksum(*row)), bytearray(row[5])) for row in rows))

"""A second copy of which version each ref is at.

A version has a checksum, but the row of `refs` that leads to it has none, and a row that is lost leaves no trace. So
each lookup also reads `ref_copies`, and fails if the two differ.
"""

from .backend import Index
from .ref_versions import DELETED, last_version

_COLUMNS = "(kind TEXT NOT NULL, name TEXT NOT NULL, version INTEGER, PRIMARY KEY (kind, name)) WITHOUT ROWID"
SCHEMA = f"CREATE TABLE IF NOT EXISTS ref_copies {_COLUMNS}"


def copies_table(index: Index) -> str:
    """The name of the table to compare with. Call this within the read transaction that uses it."""
    if index.format() > 1:
        return "ref_copies"
    # Format 1 has no copy and may be read-only, so one is made in memory from the versions, and kept up to date.
    index.rows(f"CREATE TEMP TABLE IF NOT EXISTS newest_versions {_COLUMNS}")
    index.rows("CREATE TEMP TABLE IF NOT EXISTS copied_up_to (version INTEGER PRIMARY KEY)")
    copied, last = index.value("SELECT coalesce(max(version), 0) FROM copied_up_to"), last_version(index)
    if copied < last:
        index.rows(
            "INSERT OR REPLACE INTO newest_versions SELECT kind, name, CASE WHEN value != ? THEN version END "
            "FROM ref_versions WHERE version > ? ORDER BY version",
            *(DELETED, copied),
        )
        index.rows("DELETE FROM newest_versions WHERE version IS NULL")
        index.rows("INSERT INTO copied_up_to VALUES (?)", last)
    return "newest_versions"

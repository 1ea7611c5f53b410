"""The queries for refs' current versions, each checked against a second record. A row is a name and `COLUMNS`."""

from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

from .backend import Index
from .counters import Counters
from .database import PAGE_ROWS, json_array
from .errors import damaged
from .ref_copies import copies_table

COLUMNS = "v.version, v.operation, v.previous, v.sha256, CAST(v.value AS BLOB)"
# Where the two copies of a ref differ it has no version, and is reported as damaged.
_AGREED = "LEFT JOIN ref_versions v ON v.version = r.version AND r.version = c.version"


def scope_tally(kind: str, scope: str) -> str:
    """The name under which the refs in a scope are counted."""
    return f"scope {kind} {scope}"


def current_named(index: Index, kind: str, names: Iterable[str], columns: str = COLUMNS) -> list[Any]:
    # One statement needs no transaction, which would cost PostgreSQL two more round trips.
    with index.reading() if index.format() == 1 else nullcontext():
        return index.rows(
            f"SELECT j.value, {columns} FROM json_each(?1) j LEFT JOIN refs r ON r.kind = ?2 AND r.name = j.value "
            f"LEFT JOIN {copies_table(index)} c ON c.kind = ?2 AND c.name = j.value {_AGREED} "
            "WHERE r.name IS NOT NULL OR c.name IS NOT NULL",
            *(json_array(names), kind),
        )


def current_page(index: Index, kind: str, scope: str | None, after: str) -> list[Any]:
    """The refs that come after a name, in name order."""
    with index.reading():
        copies, by_scope = copies_table(index), scope is not None and index.format() > 1
        rows = index.rows(
            f"SELECT r.name, {COLUMNS} FROM refs r {'INDEXED BY refs_by_scope' if by_scope else ''} "
            f"LEFT JOIN {copies} c ON c.kind = r.kind AND c.name = r.name {_AGREED} WHERE r.kind = ?1 AND "
            f"r.name > ?2 {'' if scope is None else 'AND r.scope = ?3'} ORDER BY r.name LIMIT {PAGE_ROWS}",
            *((kind, after) if scope is None else (kind, after, scope)),
        )
        if not by_scope:
            # A row that is lost shows as one more in the copy, over the names that this page covers.
            span = [after, rows[-1][0]] if len(rows) == PAGE_ROWS else [after]
            count = "SELECT count(*) FROM {} WHERE kind = ? AND name > ?" + " AND name <= ?" * (len(span) - 1)
            listed = len(rows) if scope is None else index.value(count.format("refs"), kind, *span)
            if index.value(count.format(copies), kind, *span) != listed:
                raise damaged(f"The list of {kind} records")
    return rows


def require_whole_scope(index: Index, tallies: Counters, kind: str, scope: str) -> None:
    count = "SELECT count(*) FROM refs INDEXED BY refs_by_scope WHERE kind = ? AND scope = ?"
    with index.reading():
        if index.format() == 1:
            return
        if index.value(count, kind, scope) != tallies.total(scope_tally(kind, scope)):
            raise damaged(f"The list of {kind} records under {scope}")

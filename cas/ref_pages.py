"""The names in one part of a long list of refs, found without reading the values of the rest.

Read the values with `Refs.get_many`, which checks them. Each query here checks that it has left no name out.
"""

from .errors import damaged
from .key_index import key_of
from .ref_copies import copies_table
from .ref_lookups import require_whole_scope, scope_tally
from .ref_versions import version_pages
from .refs import TAG_INDEX
from .store import Store

_AFTER_EVERY_NAME = chr(0x10FFFF)
_AFTER_EVERY_VERSION = 2**62


def names_in_scope(store: Store, kind: str, scope: str, after: str, limit: int) -> list[str]:
    """In name order. The store must be of format 2 or later."""
    index = store.index
    with index.reading():
        select = "SELECT name FROM refs INDEXED BY refs_by_scope WHERE kind = ? AND scope = ? AND name > ?"
        names = [name for (name,) in index.rows(f"{select} ORDER BY name LIMIT ?", kind, scope, after, limit)]
        # The check reads the whole scope, or the refs of any scope among these names, whichever is fewer.
        size, span = store.tallies.total(scope_tally(kind, scope)), "kind = ?1 AND name > ?2 AND name <= ?3"
        bounds = kind, after, names[-1] if len(names) == limit else _AFTER_EVERY_NAME
        [(spanned, in_scope)] = index.rows(
            "SELECT count(*), count(CASE WHEN scope = ?4 THEN 1 END) "
            f"FROM (SELECT scope FROM refs WHERE {span} ORDER BY name LIMIT ?5) spanned",
            *(*bounds, scope, size),
        )
        if spanned >= size:
            require_whole_scope(index, store.tallies, kind, scope)
        elif in_scope != len(names) or index.value(f"SELECT count(*) FROM ref_copies WHERE {span}", *bounds) != spanned:
            raise damaged(f"The list of {kind} records under {scope}")
    return names


def by_last_change(store: Store, kind: str, past: int, limit: int, *, newest_first: bool) -> list[tuple[int, str]]:
    """Each ref's current version and its name, from the one past that version. With 0 it starts at the first."""
    index, order = store.index, "DESC" if newest_first else "ASC"
    span = "kind = ? AND version BETWEEN ? AND ?"
    first, last = (1, (past or _AFTER_EVERY_VERSION) - 1) if newest_first else (past + 1, _AFTER_EVERY_VERSION)
    with index.reading():
        select = f"SELECT version, name FROM refs WHERE {span} ORDER BY version {order} LIMIT ?"
        if len(found := index.rows(select, kind, first, last, limit)) == limit:
            first, last = (found[-1][0], last) if newest_first else (first, found[-1][0])
        if index.value(f"SELECT count(*) FROM {copies_table(index)} WHERE {span}", kind, first, last) != len(found):
            raise damaged(f"The list of {kind} records")
    return found


def with_tag(store: Store, tag: str, after: int, limit: int) -> list[tuple[int, str]]:
    """The versions after that one which may have this tag, oldest first, each with its ref's name.

    A tag's checksum covers all of its entries, so an entry that is lost is reported with the last part of the list.
    """
    key = key_of(tag)
    later = (f"SELECT id FROM {TAG_INDEX}_{table} WHERE key = ?1 AND id > ?2" for table in ("recent", "settled"))
    with store.reading():
        found = store.index.rows(
            f"SELECT t.id, v.name FROM ({' UNION ALL '.join(later)} ORDER BY id LIMIT ?3) t "
            "LEFT JOIN ref_versions v ON v.version = t.id ORDER BY t.id",
            *(key, after, limit),
        )
        if len(found) < limit:
            store.tags.require_sound([key])
    if lost := [version for version, name in found if name is None]:
        raise damaged(f"Ref version {lost[0]}")
    return found


def operation_of(store: Store, version: int) -> int:
    """The number of the operation that wrote this version."""
    for each in next(version_pages(store.index, version - 1, 1)):
        if each.version == version and each.is_sound:
            return each.operation
    raise damaged(f"Ref version {version}")

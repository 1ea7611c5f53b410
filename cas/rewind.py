"""Undo a store's latest versions and operations. Only a clone does this, to copy them from its source again."""

from collections import Counter
from collections.abc import Callable

from .database import PAGE_ROWS
from .errors import damaged
from .key_index import key_of
from .ref_lookups import scope_tally
from .ref_versions import DELETED, Version, earlier_values, version_pages
from .store import Store

# A version, and the value that its ref had before it.
Undone = tuple[Version, bytes | None]


def rewind(store: Store, operation: int, version: int, on_page: Callable[[list[Undone]], None]) -> None:
    """Leave the refs and the log as they were at this operation and version. Objects stay.

    Call this inside a write transaction. `on_page` is shown each page of versions before it goes, newest first.
    """
    while (last := store.last_version()) > version:
        after = max(version, last - PAGE_ROWS)
        page = next(version_pages(store.index, after))
        if len(page) != last - after or not all(each.is_sound for each in page):
            raise damaged(f"A ref version after {after}")
        earlier = earlier_values(store.index, page)
        undone = [(each, earlier.get(each.previous)) for each in reversed(page)]
        on_page(undone)
        _undo(store, undone)
        store.index.rows("DELETE FROM ref_versions WHERE version > ?", after)
    store.index.rows("DELETE FROM operations WHERE id > ?", operation)


def _undo(store: Store, undone: list[Undone]) -> None:
    index, counts, scopes, tags = store.index, Counter[str](), Counter[str](), []
    for each, earlier in undone:
        is_deletion = each.value == DELETED
        value = earlier if is_deletion else each.value
        if (derived := store.records.derive(each.kind, value or b"", earlier)) is None:
            raise damaged(f"The record of {each.subject}")
        key, change = (each.kind, each.name), is_deletion - (each.previous is None)
        for table in ("refs", "ref_copies"):
            if each.previous is None:
                index.rows(f"DELETE FROM {table} WHERE kind = ? AND name = ?", *key)
            elif is_deletion:
                index.insert(table, [(*key, each.previous, *[derived.scope] * (table == "refs"))])
            else:
                index.rows(f"UPDATE {table} SET version = ? WHERE kind = ? AND name = ?", each.previous, *key)
        counts[f"refs.{each.kind}"] += change
        if derived.scope is not None:
            scopes[scope_tally(each.kind, derived.scope)] += change
        if not is_deletion:
            tags += [(key_of(tag), each.version) for tag in derived.tags]
    store.tags.remove(tags)
    store.counters.add_each(counts)
    store.tallies.add_each(scopes)

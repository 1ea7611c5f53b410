"""Work out again, from the checksummed versions, the tables that only make them quick to find.

The migration uses this to add cross-checks without trusting the rows that they check. A repair uses it to replace
those rows. Both run inside a write transaction.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from .key_index import key_of
from .ref_lookups import scope_tally
from .ref_versions import DELETED, Version, earlier_values, last_operation, last_version
from .store import Store

_EVERY_VERSION = 2**63 - 1
# A condition on a row of `objects`, for use during a replay.
IS_PUBLISHED = "EXISTS (SELECT 1 FROM published WHERE published.id = objects.id)"
_WORK_TABLES = {
    "newest": "(kind TEXT, name TEXT, version INTEGER, scope TEXT, is_live INTEGER, PRIMARY KEY (kind, name))",
    "published": "(id INTEGER PRIMARY KEY)",
    "true_tags": "(key INTEGER, id INTEGER)",
}


class Replay:
    """What the sound versions say. The table `newest` has each ref's last one, and `published` the public objects."""

    def __init__(self, store: Store) -> None:
        self._store, self._index = store, store.index
        # A version that is damaged or lost could have changed any ref, so only those after it are sure to be current.
        self.last_doubtful = 0
        self._read_every_value = True

    @property
    def is_complete(self) -> bool:
        return self._read_every_value and not self.last_doubtful

    def run(self) -> None:
        """The index of objects must be whole by now."""
        expected = 1
        for page in self._store.version_pages():
            for each in page:
                if not each.is_sound:
                    self.last_doubtful = each.version
                elif each.version != expected:
                    self.last_doubtful = each.version - 1
                expected = each.version + 1
            self._take([each for each in page if each.is_sound])
        if self._store.operations.last_id() > last_operation(self._index):
            self.last_doubtful = _EVERY_VERSION

    def restore_tags(self) -> None:
        # Tags can be dropped only if every true one is sure to come back.
        if self.is_complete:
            self._store.tags.clear()
        self._store.tags.restore_from("SELECT key, id FROM true_tags")

    def _take(self, page: list[Version]) -> None:
        rows, tags, public = [], [], set[str]()
        earlier = earlier_values(self._index, page)
        for each in page:
            scope, is_live = each.scope, each.value != DELETED
            if is_live and (derived := self._store.records.derive(each.kind, each.value, earlier.get(each.previous))):
                scope = derived.scope
                tags += [(key_of(tag), each.version) for tag in derived.tags]
                public.update(derived.public)
            elif is_live:
                self._read_every_value = False
            rows.append((each.kind, each.name, each.version, scope, int(is_live)))
        self._index.change(
            "INSERT INTO newest VALUES (?, ?, ?, ?, ?) ON CONFLICT (kind, name) DO UPDATE "
            "SET version = excluded.version, scope = excluded.scope, is_live = excluded.is_live",
            rows,
        )
        self._index.insert("true_tags", tags)
        found = self._store.objects.locate(public)
        self._index.insert("published", [(each.id,) for each in found.values()], if_new=True)
        self._store.objects.mark_lost(public - found.keys())


@contextmanager
def replayed(store: Store) -> Iterator[Replay]:
    for table, columns in _WORK_TABLES.items():
        store.index.rows(f"CREATE TEMP TABLE {table} {columns}")
    replay = Replay(store)
    replay.run()
    yield replay
    # After a failure they go with the transaction.
    for table in _WORK_TABLES:
        store.index.rows(f"DROP TABLE {table}")


def add_cross_checks(store: Store) -> None:
    """Fill format 2's tables. Damage to format 1's stays, and now disagrees with them."""
    index = store.index
    store.objects.restore_keys()
    with replayed(store) as replay:
        if index.rows("SELECT 1 FROM refs WHERE version = ?", last_version(index) + 1):
            replay.last_doubtful = _EVERY_VERSION
        index.rows("DELETE FROM ref_copies")
        index.rows("INSERT INTO ref_copies SELECT kind, name, version FROM newest WHERE is_live = 1")
        # Where a ref's own version is the damaged one, the copy must not offer a repair the one before it.
        index.rows(
            "INSERT INTO ref_copies SELECT r.kind, r.name, r.version FROM refs r "
            "LEFT JOIN newest n USING (kind, name) WHERE r.version > coalesce(n.version, 0) AND r.version <= ? "
            "ON CONFLICT (kind, name) DO UPDATE SET version = excluded.version",
            replay.last_doubtful,
        )
        index.rows("DELETE FROM private_objects")
        index.rows(f"INSERT INTO private_objects SELECT id FROM objects WHERE NOT {IS_PUBLISHED}")
        replay.restore_tags()
        store.tallies.replace(count_tallies(store, "(SELECT * FROM newest WHERE is_live = 1) live"))


def count_tallies(store: Store, refs: str = "refs") -> Counter[str]:
    """What the table `tallies` should hold, with the scopes counted in the table `refs`."""
    scopes = store.index.rows(f"SELECT kind, scope, count(*) FROM {refs} WHERE scope IS NOT NULL GROUP BY kind, scope")
    tallies = Counter({scope_tally(kind, scope): count for kind, scope, count in scopes})
    return tallies + store.objects.keys.sums() + store.tags.sums()


def count_totals(store: Store) -> Counter[str]:
    """What the table `counters` should hold, of the totals that this package keeps."""
    [(objects, size)] = store.index.rows("SELECT count(*), CAST(total(size) AS INTEGER) FROM objects")
    kinds = store.index.rows("SELECT kind, count(*) FROM refs GROUP BY kind")
    return Counter({"objects": objects, "object_bytes": size} | {f"refs.{kind}": count for kind, count in kinds})


def is_counted_here(name: str) -> bool:
    return name in ("objects", "object_bytes") or name.startswith("refs.")

"""Put back whatever the checksummed versions and the objects' own bytes can give back. Nothing is guessed."""

from .blob import PACKED_MAX_BYTES, PREFIX, address_of
from .errors import damaged_database
from .rebuild import IS_PUBLISHED, Replay, count_tallies, count_totals, is_counted_here, replayed
from .schema import recount_buckets
from .store import Store

_SET_ADDRESS = "UPDATE objects SET sha256 = ?, size = ? WHERE id = ?"


def repair(store: Store) -> None:
    """Call this inside a transaction. It raises, so undoing itself, if the database is still unsound afterwards."""
    _repair_small_objects(store)
    _repair_large_objects(store)
    _drop_repeated_objects(store)
    store.objects.keys.clear()
    store.objects.restore_keys()
    with replayed(store) as replay:
        _repair_refs(store, replay)
        _repair_public(store, replay)
        replay.restore_tags()
    recount_buckets(store)
    store.tallies.replace(count_tallies(store))
    others = {name: total for name, total in store.counters.totals().items() if not is_counted_here(name)}
    store.counters.replace(others | count_totals(store))
    if faults := store.index.structural_faults():
        raise damaged_database(store.location, faults[0])


def _repair_small_objects(store: Store) -> None:
    objects = store.objects
    for stored, data in objects.with_data(objects.scan()):
        if data is None:
            continue
        address = address_of(data)
        # If the index lists the row under the hash of its bytes, it is the address that is wrong and not the bytes.
        is_misnamed = address != stored.address and stored.id in objects.ids_listed_for(address)
        if is_misnamed or (address == stored.address and stored.size != len(data)):
            store.index.rows(_SET_ADDRESS, _digest(address), len(data), stored.id)


def _repair_large_objects(store: Store) -> None:
    objects, index = store.objects, store.index
    rows = {each.address: each for each in objects.without_data()}
    files = set(objects.large.addresses())
    fileless = {each.id for address, each in rows.items() if address not in files}
    for address in sorted(files):
        if (size := objects.large.size_if_sound(address)) is None or size <= PACKED_MAX_BYTES:
            continue
        if stored := rows.get(address):
            index.rows(_SET_ADDRESS, _digest(address), size, stored.id)
        elif misnamed := fileless.intersection(objects.ids_listed_for(address)):
            index.rows(_SET_ADDRESS, _digest(address), size, min(misnamed))
        else:
            number = index.value("SELECT coalesce(max(id), 0) + 1 FROM objects")
            index.insert("objects", [(number, _digest(address), size, 0, None)])
            index.insert("private_objects", [(number,)], if_new=True)


def _drop_repeated_objects(store: Store) -> None:
    """Bytes that were published again while damage hid their row have two rows. One that is sound stays."""
    repeated = "SELECT lower(hex(sha256)) FROM objects GROUP BY sha256 HAVING count(*) > 1"
    for (digits,) in store.index.rows(repeated):
        rows = store.index.rows("SELECT id, CAST(data AS BLOB) FROM objects WHERE sha256 = ?", bytes.fromhex(digits))
        rows.sort(key=lambda row: row[1] is not None and address_of(row[1]) == PREFIX + digits)
        store.index.change("DELETE FROM objects WHERE id = ?", [(number,) for number, _ in rows[:-1]])


def _repair_refs(store: Store, replay: Replay) -> None:
    index = store.index
    # When both copies are ahead of every sound version, it is the version that has been lost.
    ahead = index.value(
        "SELECT max(r.version) FROM refs r JOIN ref_copies USING (kind, name, version) "
        "LEFT JOIN newest n USING (kind, name) WHERE r.version > coalesce(n.version, 0)"
    )
    replay.last_doubtful = doubtful = max(replay.last_doubtful, ahead or 0)
    for table, columns in (("refs", "kind, name, version, scope"), ("ref_copies", "kind, name, version")):
        # The table is written afresh, since a damaged key cannot be searched for.
        index.rows(
            f"CREATE TEMP TABLE repaired AS SELECT {columns} FROM newest WHERE is_live = 1 AND version > ?1 UNION ALL "
            f"SELECT {columns} FROM {table} t WHERE ?1 > 0 AND NOT EXISTS (SELECT 1 FROM newest n WHERE "
            "n.kind = t.kind AND n.name = t.name AND n.version > ?1)",
            doubtful,
        )
        index.rows(f"DELETE FROM {table}")
        index.rows(f"INSERT OR IGNORE INTO {table} SELECT * FROM repaired")
        index.rows("DROP TABLE repaired")


def _repair_public(store: Store, replay: Replay) -> None:
    index = store.index
    index.rows(f"UPDATE objects SET public = 1 WHERE public IS NOT 1 AND {IS_PUBLISHED}")
    index.rows(
        "DELETE FROM private_objects WHERE NOT EXISTS "
        f"(SELECT 1 FROM objects WHERE objects.id = private_objects.id AND NOT {IS_PUBLISHED})"
    )
    # Otherwise a version that cannot be read may be what published the rest.
    if replay.is_complete:
        index.rows(f"UPDATE objects SET public = 0 WHERE public IS NOT 0 AND NOT {IS_PUBLISHED}")
        index.rows("INSERT OR IGNORE INTO private_objects SELECT id FROM objects WHERE public = 0")


def _digest(address: str) -> bytes:
    return bytes.fromhex(address.removeprefix(PREFIX))

"""Copy a store as it stood at one moment. The source is only read, and may be in use."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .blob import Blob
from .database import json_array, on_sqlite
from .errors import TfpCasError, damaged_database
from .ref_versions import DELETED, insert_versions
from .store import Store

_ATTEMPTS = 3


class _Overtaken(Exception):
    """The source was migrated, or gc took one of its large objects, part of the way through the copy."""


def fork(source: Store, folder: Path, *, without_kinds: Sequence[str]) -> None:
    if source.folder.resolve() in folder.resolve().parents:
        raise TfpCasError("usage", f"{folder} is inside the store that it would copy. Name a folder outside it.")

    def fill(copy: Store) -> None:
        _copy_rows(source, copy, without_kinds)
        _copy_files(source, copy)

    for _ in range(_ATTEMPTS):
        with suppress(_Overtaken):
            if Store.create(folder, fill, source.index.format()):
                return
            raise TfpCasError("io_error", f"{folder} is a store already. Name a new or empty folder.")
    raise TfpCasError("store_busy", f"gc keeps removing objects from {source.folder}. Try again when it has finished.")


def _copy_rows(source: Store, copy: Store, without_kinds: Sequence[str]) -> None:
    """Row by row and not page by page, since a page may still hold the bytes of a row that is left out."""
    database, original = on_sqlite(copy.index), on_sqlite(source.index)
    tables = database.rows("SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'store'")
    left_out, kinds = "(SELECT value FROM json_each(?))", json_array(without_kinds)
    kept = dict.fromkeys(["refs", "ref_copies", "ref_versions"], f"kind NOT IN {left_out}")
    kept["counters"] = "name NOT IN (SELECT 'refs.' || value FROM json_each(?))"
    kept["tallies"] = "NOT EXISTS (SELECT 1 FROM json_each(?) WHERE name GLOB 'scope ' || value || ' *')"
    try:
        database.rows("ATTACH ? AS source", original.uri)
        # A deferred transaction, which takes no write lock on the source.
        with database.reading():
            for (table,) in tables:
                database.rows(f"DELETE FROM main.{table}")
                insert = f"INSERT INTO main.{table} SELECT * FROM source.{table}"
                if table in kept:
                    database.rows(f"{insert} WHERE {kept[table]}", kinds)
                else:
                    database.rows(insert)
            if database.value("PRAGMA source.user_version") != database.format():
                raise _Overtaken
            # The operation log counts on these numbers, so each stays taken by a blank.
            blanks = database.rows(
                f"SELECT version, operation, kind FROM source.ref_versions WHERE kind IN {left_out}", kinds
            )
            insert_versions(database, [(version, by, None, kind, "", DELETED) for version, by, kind in blanks])
        database.rows("DETACH source")
    except TfpCasError as error:
        if error.code == "corrupt_object":
            raise damaged_database(original.file, error.__cause__) from error
        raise


def _copy_files(source: Store, copy: Store) -> None:
    blobs = [Blob(stored.address, stored.size) for stored in copy.objects.without_data()]
    try:
        copy.objects.large.write(blobs, lambda blob: source.objects.large.open(blob.address))
    except TfpCasError:
        if len(source.objects.locate([blob.address for blob in blobs])) < len(blobs):
            raise _Overtaken from None
        raise

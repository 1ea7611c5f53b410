"""Copy a store as it stood at one moment. The source is only read, and may be in use."""

from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from .backend import Index
from .blob import Blob
from .database import PAGE_ROWS, Database, json_array
from .errors import TfpCasError, damaged_database
from .large_objects import LargeFiles
from .location import Location
from .ref_versions import DELETED, insert_versions
from .schema import FORMAT_VERSION, content_tables
from .store import Store

_ATTEMPTS = 3
_OBJECTS_A_PAGE = 256
# Each is true of the rows that belong to a kind in the list that is its parameter.
_LEFT_OUT = {
    **dict.fromkeys(["refs", "ref_copies", "ref_versions"], "kind IN (SELECT j.value FROM json_each(?) j)"),
    "counters": "name IN (SELECT 'refs.' || j.value FROM json_each(?) j)",
    "tallies": "EXISTS (SELECT 1 FROM json_each(?) j "
    "WHERE substr(name, 1, length(j.value) + 7) = 'scope ' || j.value || ' ')",
}


class _Overtaken(Exception):
    """The source was migrated, or gc took one of its large objects, part of the way through the copy."""


class _BorrowedFiles(LargeFiles):
    """A trial copy's own large objects, and behind them those of its source."""

    def __init__(self, copy: Store, source: Store) -> None:
        super().__init__(copy.folder / "trial-objects", copy.scratch)
        self._source = source.objects.large

    def open(self, address: str) -> IO[bytes]:
        return super().open(address) if self.path(address).exists() else self._source.open(address)


def borrow_large_objects(copy: Store, source: Store) -> None:
    """Let a copy that was forked without its large objects read the source's, for as long as both are open."""
    copy.objects.large = _BorrowedFiles(copy, source)


def fork(source: Store, destination: Location, *, without_kinds: Sequence[str], with_large: bool = True) -> None:
    if not isinstance(destination, Path):
        if source.format_version < FORMAT_VERSION:
            _fork_migrated(source, destination, without_kinds)
            return
    elif source.folder.resolve() in destination.resolve().parents:
        raise TfpCasError("usage", f"{destination} is inside the store that it would copy. Name a folder outside it.")

    def fill(copy: Store) -> None:
        if isinstance(source.index, Database) and isinstance(copy.index, Database):
            _copy_within_sqlite(source.index, copy.index, without_kinds)
        else:
            _copy_rows(source.index, copy.index, without_kinds)
        if with_large:
            _copy_files(source, copy)

    for _ in range(_ATTEMPTS):
        with suppress(_Overtaken):
            if Store.create(destination, fill, source.format_version):
                return
            place = "folder" if isinstance(destination, Path) else "database"
            raise TfpCasError("io_error", f"{destination} is a store already. Name a new or empty {place}.")
    busy = f"gc keeps removing objects from {source.location}. Try again when it has finished."
    raise TfpCasError("store_busy", busy)


def _fork_migrated(source: Store, destination: Location, without_kinds: Sequence[str]) -> None:
    """PostgreSQL holds only today's format, and the source must stay as it is. So a copy is migrated on the way."""
    with TemporaryDirectory(prefix="tfp-cas-") as folder:
        fork(source, Path(folder), without_kinds=without_kinds)
        with closing(Store.open(Path(folder), source.records)) as copy:
            with copy.transaction("fork", "", ""):
                pass
            fork(copy, destination, without_kinds=without_kinds)


def _copy_rows(source: Index, copy: Index, without_kinds: Sequence[str]) -> None:
    """`copy` is in its first transaction if it is PostgreSQL, and needs one if it is SQLite."""
    with source.reading(), copy.reading():
        for table in content_tables(source.format()):
            size = _OBJECTS_A_PAGE if table == "objects" else PAGE_ROWS
            for page in source.pages(*_kept_rows(table, "", without_kinds), size=size):
                copy.insert(table, page)
        _add_blanks(source, "", copy, without_kinds)


def _copy_within_sqlite(source: Database, copy: Database, without_kinds: Sequence[str]) -> None:
    """Row by row and not page by page, since a page may still hold the bytes of a row that is left out."""
    tables = copy.columns().keys() - {"store"}
    try:
        copy.rows("ATTACH ? AS source", source.uri)
        # A deferred transaction, which takes no write lock on the source.
        with copy.reading():
            for table in sorted(tables):
                select, *parameters = _kept_rows(table, "source.", without_kinds)
                copy.rows(f"DELETE FROM main.{table}")
                copy.rows(f"INSERT INTO main.{table} {select}", *parameters)
            if copy.value("PRAGMA source.user_version") != copy.format():
                raise _Overtaken
            _add_blanks(copy, "source.", copy, without_kinds)
        copy.rows("DETACH source")
    except TfpCasError as error:
        if error.code == "corrupt_object":
            raise damaged_database(source.file, error.__cause__) from error
        raise


def _kept_rows(table: str, schema: str, without_kinds: Sequence[str]) -> tuple[str, ...]:
    """A query, followed by its parameters."""
    select = f"SELECT * FROM {schema}{table}"
    if table not in _LEFT_OUT:
        return (select,)
    return f"{select} WHERE NOT ({_LEFT_OUT[table]})", json_array(without_kinds)


def _add_blanks(source: Index, schema: str, copy: Index, without_kinds: Sequence[str]) -> None:
    """The operation log counts on the numbers of the versions that are left out, so each stays taken by a blank."""
    select = f"SELECT version, operation, kind FROM {schema}ref_versions WHERE {_LEFT_OUT['ref_versions']}"
    blanks = source.rows(select, json_array(without_kinds))
    insert_versions(copy, [(version, by, None, kind, "", DELETED) for version, by, kind in blanks])


def _copy_files(source: Store, copy: Store) -> None:
    blobs = [Blob(stored.address, stored.size) for stored in copy.objects.without_data()]
    try:
        copy.objects.large.write(blobs, lambda blob: source.objects.large.open(blob.address))
    except TfpCasError:
        if len(source.objects.locate([blob.address for blob in blobs])) < len(blobs):
            raise _Overtaken from None
        raise

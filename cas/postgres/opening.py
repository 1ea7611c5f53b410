"""Find, open and make a store in a PostgreSQL database. Its tables are in one schema, so a database holds one store."""

import os
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, cast

from .. import schema
from ..backend import LargeObjects, Parts
from ..errors import TfpCasError, usage_error
from ..location import DatabaseAddress
from . import table_objects
from .connecting import SCHEMA_NAME
from .index import COMMITS_SCHEMA, PostgresIndex

if TYPE_CHECKING:
    from .s3_objects import S3Objects

# `objects` is the S3 address, or null if the large objects are in the database.
_OWN_TABLES = """
CREATE TABLE place (format INTEGER NOT NULL, objects TEXT, endpoint TEXT);
CREATE TABLE migrations (name TEXT PRIMARY KEY);
"""


def open_parts(address: DatabaseAddress) -> Parts | None:
    """None if the database holds no store."""
    with ExitStack() as unless_opened:
        index = unless_opened.enter_context(closing(PostgresIndex(address)))
        if not _has_store(index):
            return None
        schema.require_known_format(index.format(), address)
        parts = _parts(index)
        unless_opened.pop_all()
    return parts


def create(address: DatabaseAddress, fill: Callable[[Parts], None]) -> bool:
    """Make a store unless there is one, in one transaction, and say whether this call made it."""
    with closing(PostgresIndex(address)) as index:
        if _has_store(index):
            return False
        with index.turn():
            if _has_store(index):
                return False
            _create(index, fill)
    return True


def _create(index: PostgresIndex, fill: Callable[[Parts], None]) -> None:
    if index.value("SELECT current_setting('server_encoding')") != "UTF8":
        raise usage_error(f"{index.address} is not a UTF-8 database. Make one with `createdb -E UTF8 -T template0`.")
    bucket = endpoint = None
    if named := os.environ.get("TFP_CAS_OBJECTS"):
        from .s3_client import checked_bucket, endpoint_given

        bucket, endpoint = checked_bucket(named), endpoint_given()
    # An administrator may have made the schema for a user who cannot.
    if index.value("SELECT current_schema()") is None:
        index.script(f"CREATE SCHEMA {SCHEMA_NAME}")
    # These two are needed before the transaction commits. Without the rest they are no store.
    index.script(table_objects.SCHEMA + COMMITS_SCHEMA.replace("TABLE", "TABLE IF NOT EXISTS"))
    with index.writing():
        index.script(schema.statements_of(schema.FORMAT_VERSION) + _OWN_TABLES)
        index.insert("place", [(schema.FORMAT_VERSION, bucket, endpoint)])
        index.insert("store", [(schema.new_store_id(),)])
        index.insert("migrations", [(step.name,) for step in schema.STEPS])
        parts = _parts(index)
        with closing(parts.large):
            parts.large.claim()
            try:
                fill(parts)
            except BaseException:
                # They are under an id that no store will ever have, so no gc would find them.
                if bucket:
                    with suppress(TfpCasError):
                        cast("S3Objects", parts.large).remove_all()
                raise


def _has_store(index: PostgresIndex) -> bool:
    return bool(index.value(f"SELECT to_regclass('{SCHEMA_NAME}.place') IS NOT NULL"))


def _parts(index: PostgresIndex) -> Parts:
    [(store_id, bucket, endpoint)] = index.rows("SELECT id, objects, endpoint FROM store, place")
    large: LargeObjects = table_objects.TableObjects(index)
    if bucket:
        large = _in_s3(index, f"{bucket}/{store_id}", endpoint)
    return Parts(index.address, _local_folder(store_id), index, large, index)


def _in_s3(index: PostgresIndex, url: str, endpoint: str | None) -> LargeObjects:
    from .s3_objects import Claim, S3Objects

    # A promoted standby or a restored base backup has the same server and database ids, but a timeline of its own.
    select = (
        "SELECT system_identifier || ' ' || oid, left(pg_walfile_name(pg_current_wal_lsn()), 8) "
        "FROM pg_control_system(), pg_database WHERE datname = current_database()"
    )
    return S3Objects(url, endpoint, lambda: Claim(*index.rows(select)[0]), index.confirm_turn)


def _local_folder(store_id: str) -> Path:
    """For this machine's caches and rejects files. Only its user may read it."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")).absolute()
    folder = caches / "tfp-cas" / "stores" / Path(store_id).name
    # A user with no home can still read and publish.
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder

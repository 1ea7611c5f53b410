"""Look into a store, and damage it, without going through tfp-cas. A store is a folder or a database's address."""

import hashlib
import os
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock

from support.machine import REPOSITORY, program
from support.services import s3_client, sql_in
from tfp_cas.cas.blob import PACKED_MAX_BYTES
from tfp_cas.reconcile.model.clock import Clock


def large(text):
    """Bytes that get a file of their own."""
    return text.encode().ljust(PACKED_MAX_BYTES + 1, b".")


def released_store(folder):
    """Unpack the store that release 0.1.0 wrote, with its packages beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run([program("tar"), "-xf", REPOSITORY / "tests/fixtures/format-1.tar.xz", "-C", folder], check=True)
    return folder / "store"


def sql(store, statement, *parameters):
    if not isinstance(store, Path):
        statement = statement.replace("?", "%s").replace("BLOB", "bytea")
        return sql_in(getattr(store, "secret_url", store), statement, *parameters)
    with closing(sqlite3.connect(store / "tfp-cas.db", isolation_level=None)) as connection:
        return connection.execute(statement, parameters).fetchall()


def file_of(store, address):
    return store / "objects" / address[7:9] / address[7:]


def damage(store, address):
    """Flip one bit of an object."""
    digest = bytes.fromhex(address[7:])
    [(data,)] = sql(store, "SELECT data FROM objects WHERE sha256 = ?", digest)
    if data is not None:
        sql(store, "UPDATE objects SET data = ? WHERE sha256 = ?", _flipped(data), digest)
    elif isinstance(store, Path):
        file_of(store, address).write_bytes(_flipped(file_of(store, address).read_bytes()))
    elif bucket := bucket_of(store):
        key = file_of(Path(), address).as_posix()
        bucket.put(key, _flipped(bytes(bucket.get(key).bytes())))
    else:
        sql(store, "UPDATE large_objects SET data = set_bit(data, 0, 1 - get_bit(data, 0)) WHERE address = ?", address)


def bucket_of(store):
    """A client for the part of S3 that a database's large objects are in, if they are."""
    [(url, name)] = sql(store, "SELECT objects, id FROM place, store")
    return url and s3_client(os.environ["AWS_ENDPOINT_URL"], f"{url.split('/', 3)[3]}/{name}")


def large_addresses(store):
    """Of the large objects that are there, whether or not the store lists them."""
    if isinstance(store, Path):
        return {f"sha256:{path.name}" for path in store.glob("objects/*/*")}
    if bucket := bucket_of(store):
        return {f"sha256:{each['path'][-64:]}" for each in bucket.list("objects").collect()}
    return {address for (address,) in sql(store, "SELECT address FROM large_objects")}


def _flipped(data):
    return data[:-1] + bytes([data[-1] ^ 1])


def addresses(store):
    return {f"sha256:{digest.hex()}" for (digest,) in sql(store, "SELECT sha256 FROM objects")}


def files_in(folder):
    """The hash of each file, by its path."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def contents(store):
    """Every row but the store's id and the dates of its migration. A missing store has what an empty one has."""
    if not (store / "tfp-cas.db").exists():
        return {}
    tables = sql(
        store, "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT IN ('store', '_sqlite_migrations')"
    )
    return {table: rows for (table,) in tables if (rows := sql(store, f"SELECT * FROM {table}"))}


@contextmanager
def real_clock_moved(days):
    class Moved(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(days=days)

    def moved_clock(clock, simulated=None):
        with mock.patch("tfp_cas.reconcile.model.clock.datetime", Moved):
            start(clock, simulated)

    start = Clock.__init__
    with mock.patch.object(Clock, "__init__", moved_clock):
        yield

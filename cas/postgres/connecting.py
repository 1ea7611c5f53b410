"""Connect to PostgreSQL, and explain its errors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import Int8BinaryDumper

from ..backend import KeyTaken
from ..database import io_error
from ..errors import TfpCasError, damaged_database, usage_error
from ..location import DatabaseAddress, unreadable_address
from ..lock import patience

Connection = psycopg.Connection[Any]

SCHEMA_NAME = "tfp_cas"
# The address may set these otherwise. They bound the wait for a server that has vanished.
_DEFAULTS = {
    "application_name": "tfp-cas",
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}
_CONNECT_SECONDS = 10
_SETTINGS = f"""
SET search_path = {SCHEMA_NAME}; SET default_transaction_isolation = 'read committed';
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';

-- Every query is written for one index. With the other plans off, its speed does not hang on fresh statistics.
SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
SET enable_material = off; SET enable_memoize = off; SET jit = off; SET max_parallel_workers_per_gather = 0;

-- These end the turn of a writer whose host has vanished. Keepalives alone do not while data is on its way to it.
SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
SET tcp_user_timeout = 60000;

-- A wait for a turn, a fork or a large publication may rightly take minutes. The last name is new in PostgreSQL 17.
SELECT set_config(name, '0', false)
FROM unnest(ARRAY['statement_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout']) name
WHERE current_setting(name, true) IS NOT NULL;
"""


def connect(address: DatabaseAddress) -> Connection:
    try:
        given: dict[str, Any] = conninfo_to_dict(address.secret_url)
    except (psycopg.ProgrammingError, UnicodeError):
        raise unreadable_address() from None
    timeout = os.environ.get("PGCONNECT_TIMEOUT") or _CONNECT_SECONDS
    options: dict[str, Any] = _DEFAULTS | {"connect_timeout": timeout} | given | {"client_encoding": "UTF8"}
    try:
        connection = psycopg.connect(autocommit=True, cursor_factory=psycopg.RawCursor, **options)
    except psycopg.Error as error:
        cure = "Check the address, the password (PGPASSWORD can give it), and that the database exists: see `createdb`."
        raise TfpCasError("io_error", f"{address} cannot be reached ({_cause(error)}). {cure}") from None
    connection.adapters.register_dumper(int, Int8BinaryDumper)
    with clear_errors(address):
        connection.execute(_SETTINGS + set_patience())
    return connection


def set_patience() -> str:
    """The statement that bounds a wait for a lock. To PostgreSQL, 0 would mean no limit."""
    return f"SET lock_timeout = {max(1, round(patience() * 1000))};"


@contextmanager
def clear_errors(address: DatabaseAddress) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise explained(error, address) from error
    except KeyTaken as error:
        raise damaged_database(address, f"the table {error} has a row that it should not") from error
    except OSError as error:
        raise io_error(error, address) from error


def explained(error: psycopg.Error, address: DatabaseAddress) -> TfpCasError:
    errors, cause = psycopg.errors, _cause(error)
    if isinstance(error, errors.LockNotAvailable):
        cure = "Wait for it, stop it, or raise TFP_CAS_LOCK_TIMEOUT."
        return TfpCasError("store_busy", f"Another process keeps {address} busy. {cure}")
    if isinstance(error, errors.InsufficientPrivilege | errors.ReadOnlySqlTransaction):
        return TfpCasError("io_error", f"{address}: {cause}. Connect to the primary server, as the store's owner.")
    if isinstance(error, errors.UntranslatableCharacter | errors.CharacterNotInRepertoire) or (
        isinstance(error, psycopg.DataError) and error.sqlstate is None
    ):
        return usage_error("PostgreSQL cannot hold a name with a NUL character. Leave that character out.")
    if isinstance(error, errors.UndefinedTable | errors.UndefinedColumn | errors.DataCorrupted | errors.IndexCorrupted):
        return damaged_database(address, cause)
    return TfpCasError("io_error", f"{address}: {cause}. Check the PostgreSQL server, and run the command again.")


def _cause(error: psycopg.Error) -> str:
    # The lines after the first may quote a row.
    return (error.diag.message_primary or str(error)).partition("\n")[0].rstrip(".")

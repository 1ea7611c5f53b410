"""The index and the writers' lock on PostgreSQL.

They share one connection, so a writer that has lost its turn has lost its transaction too.
"""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import psycopg

from ..backend import KeyTaken
from ..errors import TfpCasError
from ..location import DatabaseAddress
from ..lock import patience
from . import pool
from .connecting import Connection, clear_errors, connect, explained, set_patience
from .dialect import respelled

# Each write transaction leaves a random mark here, by which its writer can tell afterwards whether it committed.
COMMITS_SCHEMA = "CREATE TABLE commits (number INTEGER PRIMARY KEY, mark TEXT NOT NULL);"
_COMMITS_KEPT = 10_000
_WRITERS_LOCK = 0x74667063
# A setting of the session, which holds a random mark for the turn that it took last.
_TURN = "tfp_cas.turn"
_RECONNECT_SECONDS = 15.0
_BYTES_A_COPY = 8 << 20


class PostgresIndex:
    def __init__(self, address: DatabaseAddress) -> None:
        self.address = address
        self._use(pool.take(address))
        self._begun = self._has_turn = self._is_closed = False
        self._own_commits = 0
        self._turn_mark = ""
        # Known for the length of a write transaction, during which no one else commits.
        self._generation: int | None = None
        self._format = 0

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._cursor.close()
            pool.give_back(self.address, self.connection, is_reusable=not self._has_turn)

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        cursor = self._run(sql, parameters)
        return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []

    def value(self, sql: str, *parameters: object) -> Any:
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def pages(self, sql: str, *parameters: object, size: int) -> Iterator[list[Any]]:
        with self.reading():
            self.rows(f"DECLARE pages NO SCROLL CURSOR FOR {sql}", *parameters)
            # Never prepared, since its columns differ from one cursor to the next.
            while page := self._cursor.execute(f"FETCH {size} FROM pages", prepare=False).fetchall():
                yield page
            self.script("CLOSE pages")

    def script(self, sql: str) -> None:
        """Run several statements that have no parameters."""
        self._execute(respelled(sql), None)

    def change(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        if len(rows := list(rows)) < 2:
            return sum(self._run(sql, row).rowcount for row in rows)
        self._cursor.executemany(respelled(sql), rows)
        return self._cursor.rowcount

    def insert(self, table: str, rows: Iterable[Sequence[object]], *, if_new: bool = False) -> None:
        try:
            # A page is made before it is sent, since making a row may itself need this connection.
            for page in _bounded_pages(rows):
                (self._insert_new if if_new else self._copy)(table, page)
        except psycopg.errors.UniqueViolation as error:
            raise KeyTaken(table) from error

    def format(self) -> int:
        self._format = self._format or int(self.value("SELECT format FROM place"))
        return self._format

    def generation(self) -> object:
        if self._generation is not None:
            return self._generation
        return self.value("SELECT coalesce(max(number), 0) FROM commits") - self._own_commits

    def columns(self) -> dict[str, list[str]]:
        select = (
            "SELECT relname::text, array_agg(attname::text ORDER BY attnum) FROM pg_class JOIN pg_attribute "
            "ON attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped "
            "WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' GROUP BY relname"
        )
        return dict(self.rows(select))

    def structural_faults(self) -> list[str]:
        broken = self.rows(
            "SELECT relname::text FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid "
            "WHERE relnamespace = current_schema()::regnamespace AND NOT indisvalid"
        )
        return [f"PostgreSQL reports that the index {name} is invalid." for (name,) in broken]

    def shrink(self) -> None:
        """PostgreSQL's own autovacuum makes the space free for new rows."""

    def clear_errors(self) -> AbstractContextManager[None]:
        return clear_errors(self.address)

    @contextmanager
    def reading(self) -> Iterator[None]:
        if self._begun:
            yield
        else:
            with self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ"):
                yield
                self.script("COMMIT")

    @contextmanager
    def writing(self) -> Iterator[None]:
        mark = os.urandom(16).hex()
        with self.turn(), self._transaction("BEGIN ISOLATION LEVEL READ COMMITTED"):
            self.confirm_turn()
            number = self.value(
                "WITH last AS (SELECT coalesce(max(number), 0) AS number FROM commits), "
                f"old AS (DELETE FROM commits WHERE number = (SELECT number - {_COMMITS_KEPT} FROM last)) "
                "INSERT INTO commits SELECT number + 1, ? FROM last RETURNING number",
                mark,
            )
            self._generation, self._format = number - 1 - self._own_commits, 0
            yield
            self._commit(number, mark)
            self._own_commits += 1

    @contextmanager
    def turn(self) -> Iterator[None]:
        """PostgreSQL grants the lock in order of arrival, and takes it back when the connection ends."""
        if self._has_turn:
            yield
            return
        try:
            self._take_turn()
            self._has_turn = True
            yield
        finally:
            self._has_turn = False
            with suppress(psycopg.Error):
                self.connection.execute("SELECT pg_advisory_unlock_all()")

    def confirm_turn(self) -> None:
        """A pooler that shares sessions between its clients would let two of them hold the lock at once."""
        if self.value(f"SELECT current_setting('{_TURN}', true)") != self._turn_mark:
            cure = "Connect to PostgreSQL directly, or set the pooler to keep whole sessions."
            raise TfpCasError("io_error", f"{self.address}: the connection changed its session during a write. {cure}")

    def _take_turn(self) -> None:
        self._turn_mark = mark = os.urandom(16).hex()
        self.script(
            f"{set_patience()} SELECT pg_advisory_lock({_WRITERS_LOCK}), set_config('{_TURN}', '{mark}', false)"
        )

    def _use(self, connection: Connection) -> None:
        self.connection, self._cursor = connection, connection.cursor(binary=True)

    def _run(self, sql: str, parameters: Sequence[object]) -> psycopg.Cursor[Any]:
        if self._begun and sql.startswith("INSERT OR IGNORE"):
            with self._unless_a_key_is_taken():
                return self._cursor.execute(respelled(sql.replace(" OR IGNORE", "", 1)), parameters)
        return self._execute(respelled(sql), parameters)

    @contextmanager
    def _unless_a_key_is_taken(self) -> Iterator[None]:
        """Undo the block if one is. Passing over taken keys doubles an insert's cost, and there are seldom any."""
        with self.clear_errors(), suppress(psycopg.errors.UniqueViolation), self.connection.transaction():
            yield

    def _execute(self, sql: str, parameters: Sequence[object] | None) -> psycopg.Cursor[Any]:
        # A lost connection took its transaction and its turn with it. Outside those, a new one is as good.
        may_reconnect = not (self._begun or self._has_turn or self._is_closed)
        try:
            if parameters is None:
                return self._cursor.execute(sql, prepare=False, binary=False)
            return self._cursor.execute(sql, parameters)
        except psycopg.Error as error:
            if not (may_reconnect and self.connection.closed):
                raise explained(error, self.address) from error
        self._use(connect(self.address))
        with self.clear_errors():
            return self._cursor.execute(sql, parameters, binary=parameters is not None)

    def _copy(self, table: str, page: list[Sequence[object]]) -> None:
        with self._cursor.copy(f"COPY {table} FROM STDIN (FORMAT BINARY)") as copy:
            for row in page:
                copy.write_row(row)

    def _insert_new(self, table: str, page: list[Sequence[object]]) -> None:
        with self._unless_a_key_is_taken():
            self._copy(table, page)
            return
        self.change(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(page[0]))})", page)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self.clear_errors():
            try:
                self.script(begin)
                self._begun = True
                yield
            except BaseException:
                self._roll_back()
                raise
            finally:
                self._begun, self._generation = False, None

    def _roll_back(self) -> None:
        try:
            self.connection.execute("ROLLBACK")
        except psycopg.Error:
            # The server then undoes the transaction itself.
            self.connection.close()

    def _commit(self, number: int, mark: str) -> None:
        try:
            # After an error that the caller passed over, PostgreSQL answers a COMMIT by rolling back.
            if self.connection.execute("COMMIT").statusmessage == "COMMIT":
                return
            cause = "an earlier error undid this transaction"
        except psycopg.Error:
            if not self.connection.closed:
                raise
            if self._was_committed(number, mark):
                return
            cause = "the connection was lost before the commit"
        raise TfpCasError("io_error", f"{self.address}: {cause}, so it changed nothing. Run the command again.")

    def _was_committed(self, number: int, mark: str) -> bool:
        """Connect again and look. Having the turn proves that the lost connection's transaction is over."""
        deadline = time.monotonic() + min(patience(), _RECONNECT_SECONDS)
        while True:
            with suppress(TfpCasError):
                self.connection.close()
                self._use(connect(self.address))
                self._take_turn()
                if self.value("SELECT coalesce(max(number), 0) FROM commits") <= number + _COMMITS_KEPT:
                    return bool(self.value("SELECT mark FROM commits WHERE number = ?", number) == mark)
            if time.monotonic() > deadline:
                self.connection.close()
                raise TfpCasError(
                    "io_error",
                    f"{self.address} was lost during a commit, and whether the commit stands is unknown. It stands "
                    "whole or not at all. When the server is back, it is safe to run the same command again.",
                )
            time.sleep(0.1)


def _bounded_pages(rows: Iterable[Sequence[object]]) -> Iterator[list[Sequence[object]]]:
    """An object's bytes, or a version's value, are the last column of its row."""
    page, size = [], 0
    for row in rows:
        page.append(row)
        size += 500 + (len(last) if isinstance(last := row[-1], (bytes, bytearray)) else 0)
        if size > _BYTES_A_COPY:
            yield page
            page, size = [], 0
    if page:
        yield page

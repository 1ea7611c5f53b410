"""The SQLite connection: its settings, its transactions and its errors."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from .errors import TfpCasError, damaged_database
from .lock import patience

PAGE_ROWS = 2000
_ROWS_A_STATEMENT = 100

# A rollback journal, not WAL: WAL has a corrupting race before SQLite 3.51.3, and fails on read-only folders.
_SETTINGS = """
PRAGMA synchronous = EXTRA;
PRAGMA fullfsync = ON;
PRAGMA cache_size = -65536;
PRAGMA temp_store = MEMORY;
PRAGMA cell_size_check = ON;
PRAGMA secure_delete = FAST;
"""


class Database:
    def __init__(self, file: Path | None) -> None:
        """Open an existing file, or with None a database in memory."""
        self.file = file
        # SQLite falls back to reading only, where it may not write.
        self.uri = f"{file.as_uri()}?mode=rw" if file else ":memory:"
        self._begun = False
        with self.clear_errors():
            self.connection = sqlite3.connect(self.uri, uri=True, isolation_level=None, timeout=patience())
            try:
                self.connection.executescript(_SETTINGS)
            except BaseException as error:
                self.close()
                # SQLite's message quotes a damaged schema, which need not be UTF-8.
                if isinstance(error, UnicodeDecodeError):
                    raise damaged_database(file, "its schema cannot be read") from error
                raise

    def close(self) -> None:
        self.connection.close()

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        """Run one statement to its end, so that no read lock outlives the call."""
        self._require_unbroken()
        with self.clear_errors():
            return self.connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, *parameters: object) -> Any:
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def change(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        """Run a statement once for each row, and count the rows it changed."""
        self._require_unbroken()
        return self.connection.executemany(sql, rows).rowcount

    def insert(self, into: str, rows: Iterable[Sequence[object]]) -> None:
        """`INSERT {into} VALUES`, with many rows to a statement, which is far quicker than one.

        Begin `into` with OR FAIL or OR IGNORE. An error undoes the whole transaction anyway, and the default would
        make SQLite copy each page so as to undo the one statement.
        """
        self._require_unbroken()
        rows = iter(rows)
        while page := list(islice(rows, _ROWS_A_STATEMENT)):
            values = ",".join([f"({','.join('?' * len(page[0]))})"] * len(page))
            self.connection.execute(f"INSERT {into} VALUES {values}", list(chain.from_iterable(page)))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Let several reads see one state. Writers cannot commit meanwhile, so keep it short."""
        if self._begun:
            yield
        else:
            with self._transaction("BEGIN"):
                yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._transaction("BEGIN IMMEDIATE"):
            yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self.clear_errors():
            self.connection.execute(begin)
            try:
                self._begun = True
                yield
                self._require_unbroken()
                self.connection.commit()
            except BaseException:
                self.connection.rollback()
                raise
            finally:
                self._begun = False

    def _require_unbroken(self) -> None:
        # After some errors SQLite rolls back unasked. If the caller went on, each statement would commit by itself.
        if self._begun and not self.connection.in_transaction:
            raise TfpCasError("io_error", f"{self.file}: an earlier error undid this transaction. Run it again.")

    @contextmanager
    def clear_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.Error as error:
            raise self._explain(error) from error
        except OSError as error:
            raise io_error(error, self.file) from error

    def _explain(self, error: sqlite3.Error) -> TfpCasError:
        kind = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
        if kind.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            return TfpCasError("store_busy", f"Another process keeps {self.file} busy. Stop it or try again.")
        if kind.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            return damaged_database(self.file, error)
        if kind == "SQLITE_READONLY_ROLLBACK":
            cure = "Copy the whole folder to where it can be written, and open it there."
            return TfpCasError("io_error", f"{self.file} is read-only, and has an unfinished write to undo. {cure}")
        return TfpCasError("io_error", f"{self.file}: {error}. Check the disk's free space and permissions.")


def io_error(error: OSError, place: object) -> TfpCasError:
    cause = error.strerror or str(error)
    return TfpCasError("io_error", f"{error.filename or place}: {cause}. Check the disk's free space and permissions.")


def json_array(values: Iterable[object]) -> str:
    """One parameter for `json_each`, which has no limit on the number of values."""
    return msgspec.json.encode(list(values)).decode()

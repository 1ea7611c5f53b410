"""The index on SQLite: the connection, its settings, its transactions and its errors."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import Any

import msgspec

from .backend import KeyTaken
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
        self.uri = f"{file_uri(file)}?mode=rw" if file else ":memory:"
        self._begun = self._is_writing = False
        self._format = 1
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

    def pages(self, sql: str, *parameters: object, size: int) -> Iterator[list[Any]]:
        with self.clear_errors(), closing(self.connection.execute(sql, parameters)) as cursor:
            while page := cursor.fetchmany(size):
                yield page

    def change(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        """Run a statement once for each row, and count the rows it changed."""
        self._require_unbroken()
        return self.connection.executemany(sql, rows).rowcount

    def insert(self, table: str, rows: Iterable[Sequence[object]], *, if_new: bool = False) -> None:
        """Puts many rows in each statement, which is far quicker than one."""
        self._require_unbroken()
        # An error undoes the whole transaction anyway. The default would copy each page so as to undo one statement.
        insert, rows = f"INSERT OR {'IGNORE' if if_new else 'FAIL'} INTO {table}", iter(rows)
        try:
            while page := list(islice(rows, _ROWS_A_STATEMENT)):
                values = ",".join([f"({','.join('?' * len(page[0]))})"] * len(page))
                self.connection.execute(f"{insert} VALUES {values}", list(chain.from_iterable(page)))
        except sqlite3.IntegrityError as error:
            raise KeyTaken(table) from error

    def format(self) -> int:
        if self._format > 1:
            return self._format
        found = int(self.value("PRAGMA user_version"))
        # A migration that is not yet committed may still be undone.
        if not self._is_writing:
            self._format = found
        return found

    def generation(self) -> object:
        return self.value("PRAGMA data_version")

    def columns(self) -> dict[str, list[str]]:
        select = "SELECT name FROM pragma_table_info(?, 'main')"
        tables = self.rows("SELECT name FROM sqlite_master WHERE type = 'table'")
        return {table: [name for (name,) in self.rows(select, table)] for (table,) in tables}

    def structural_faults(self) -> list[str]:
        lines = (" ".join(line.split()) for (line,) in self.rows("PRAGMA main.integrity_check(10)"))
        return [f"SQLite reports: {line}" for line in lines if line != "ok"]

    def shrink(self) -> None:
        if self.value("PRAGMA freelist_count"):
            # It frees one page for each step, and only a script is stepped to its end.
            with self.clear_errors():
                self.connection.executescript("PRAGMA incremental_vacuum")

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
            self._is_writing = True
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
                self._begun = self._is_writing = False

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
        except KeyTaken as error:
            raise damaged_database(self.file, error.__cause__) from error
        except OSError as error:
            raise io_error(error, self.file) from error

    def _explain(self, error: sqlite3.Error) -> TfpCasError:
        kind = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
        if kind.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            return TfpCasError("store_busy", f"Another process keeps {self.file} busy. Stop it or try again.")
        if kind == "SQLITE_ERROR" and not _has_json_functions():
            cure = "Use a Python that has SQLite 3.38 or later. The store itself is not at fault."
            return TfpCasError("io_error", f"This SQLite, {sqlite3.sqlite_version}, lacks the JSON functions. {cure}")
        if kind.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            return damaged_database(self.file, error)
        if kind == "SQLITE_READONLY_ROLLBACK":
            cure = "Copy the whole folder to where it can be written, and open it there."
            return TfpCasError("io_error", f"{self.file} is read-only, and has an unfinished write to undo. {cure}")
        return TfpCasError("io_error", f"{self.file}: {error}. Check the disk's free space and permissions.")


def file_uri(file: PurePath) -> str:
    """SQLite takes no host in a URI, so a UNC path's server goes into the path."""
    uri = file.as_uri()
    return uri if uri.startswith("file:///") else f"file://{uri.removeprefix('file:')}"


def _has_json_functions() -> bool:
    with closing(sqlite3.connect(":memory:")) as connection, suppress(sqlite3.Error):
        connection.execute("SELECT 1 FROM json_each('[]')")
        return True
    return False


def io_error(error: OSError, place: object) -> TfpCasError:
    cause = error.strerror or str(error)
    return TfpCasError("io_error", f"{error.filename or place}: {cause}. Check the disk's free space and permissions.")


def json_array(values: Iterable[object]) -> str:
    """One parameter for `json_each`, which has no limit on the number of values."""
    return msgspec.json.encode(list(values)).decode()

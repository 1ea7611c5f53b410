"""Large objects in the database itself, each as a run of rows."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

from ..blob import CHUNK_BYTES
from .connecting import Connection, clear_errors, connect
from .index import PostgresIndex
from .remote_objects import RemoteObjects

SCHEMA = """
CREATE TABLE IF NOT EXISTS large_objects (address TEXT, part INTEGER, data BLOB NOT NULL, PRIMARY KEY (address, part));
"""


class TableObjects(RemoteObjects):
    """They have a connection of their own, so that they commit before the refs that need them."""

    def __init__(self, index: PostgresIndex) -> None:
        super().__init__()
        self._index, self._address = index, index.address
        self._connection: Connection | None = None
        self._one_thread = threading.Lock()

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def claim(self) -> None:
        """A copy of the database has its own copy of them."""

    def addresses(self) -> list[str]:
        with self._transaction() as database:
            return [address for (address,) in database.execute("SELECT address FROM large_objects WHERE part = 0")]

    def describe(self, address: str) -> tuple[str, int]:
        return f"large_objects/{address}", self._size(address) or 0

    def remove(self, addresses: Iterable[str]) -> None:
        """On the connection that holds the writers' turn, so that no delete can outlive that turn."""
        self._index.change("DELETE FROM large_objects WHERE address = ?", [(each,) for each in addresses])

    def _size(self, address: str) -> int | None:
        with self._transaction() as database:
            select = "SELECT sum(length(data)) FROM large_objects WHERE address = $1"
            size: int | None = database.execute(select, [address]).fetchall()[0][0]
        return size

    def _download(self, address: str) -> Iterator[bytes]:
        with self._transaction() as database:
            select = "SELECT data FROM large_objects WHERE address = $1 ORDER BY part"
            yield from (data for (data,) in database.cursor().stream(select, [address], binary=True))

    def _upload(self, address: str, checked: IO[bytes]) -> None:
        with self._transaction() as database:
            # Two writers may upload the same bytes at once.
            database.execute("SELECT pg_advisory_xact_lock(0, hashtext($1))", [address])
            database.execute("DELETE FROM large_objects WHERE address = $1", [address])
            with database.cursor().copy("COPY large_objects FROM STDIN (FORMAT BINARY)") as copy:
                for part, data in enumerate(iter(lambda: checked.read(CHUNK_BYTES), b"")):
                    copy.write_row((address, part, data))

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._one_thread, clear_errors(self._address):
            if self._connection is None or self._connection.closed:
                self._connection = connect(self._address)
            with self._connection.transaction():
                yield self._connection

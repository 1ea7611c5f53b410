"""The three parts that a store stands on. The rest of this package is written once, against these interfaces.

tests/cas/test_backends.py holds the contract that each implementation must keep.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any, Protocol

from msgspec import Struct

from .blob import Blob
from .location import Location

Opener = Callable[[Blob], IO[bytes]]


class Index(Protocol):
    """The SQL database that holds the refs, the log and the small objects. Its failures are raised as TfpCasError.

    A statement is written as SQLite spells it, and must be one that postgres/dialect.py can give to PostgreSQL.
    """

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        """Run one statement to its end."""

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of a statement's first row, or None if it has no rows."""

    def pages(self, sql: str, *parameters: object, size: int) -> Iterator[list[Any]]:
        """A long result, `size` rows at a time. Read it to its end before asking for another."""

    def change(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        """Run a statement once for each row of parameters, and count the rows that it changed."""

    def insert(self, table: str, rows: Iterable[Sequence[object]], *, if_new: bool = False) -> None:
        """Add many rows. A key that is taken raises KeyTaken, unless `if_new` says to pass over that row."""

    def reading(self) -> AbstractContextManager[None]:
        """Let several reads see one state. It may be nested, and used while writing."""

    def writing(self) -> AbstractContextManager[None]:
        """Commit all of the block durably, or none of it."""

    def clear_errors(self) -> AbstractContextManager[None]:
        """Raise the block's failures of the database or the disk as TfpCasError."""

    def format(self) -> int:
        """The store's format, which another process may raise at any time."""

    def generation(self) -> object:
        """A value that changes whenever another connection has committed."""

    def columns(self) -> dict[str, list[str]]:
        """The names of each table's columns."""

    def structural_faults(self) -> list[str]:
        """What the database's own check finds wrong with it."""

    def shrink(self) -> None:
        """Give free space back to the disk."""

    def close(self) -> None: ...


class KeyTaken(Exception):
    """A row could not be added, because its table has one with the same key."""


class LargeObjects(Protocol):
    """Where objects too large for the index are kept, each under its address."""

    def write(self, blobs: Sequence[Blob], opener: Opener) -> None:
        """Make each blob durable, replacing a damaged copy. Bytes that do not match their address are refused."""

    def write_ahead(self, blobs: Sequence[Blob], opener: Opener) -> None:
        """Before a writer's turn, do the slow part of a `write` that it will make during that turn."""

    def open(self, address: str) -> IO[bytes]:
        """An object, checked to its end before any of it is handed over."""

    def size_if_sound(self, address: str) -> int | None:
        """None if the object is missing or damaged."""

    def addresses(self) -> Iterable[str]:
        """Of all that is kept here, whether or not the index lists it."""

    def describe(self, address: str) -> tuple[str, int]:
        """An object's place within the store, and the bytes that it takes up."""

    def remove(self, addresses: Iterable[str]) -> None:
        """Those that are gone already are passed over."""

    def claim(self) -> None:
        """Record that these objects are this index's, and not those of a copy of it."""

    def close(self) -> None: ...


class WriterLock(Protocol):
    """Makes a store's writers take turns. One that dies loses its turn."""

    def turn(self) -> AbstractContextManager[None]:
        """Wait for the writers ahead, or fail with `store_busy`."""

    def confirm_turn(self) -> None:
        """Fail if this writer has lost its turn, as it can when the lock is on another machine."""


class Parts(Struct):
    """`folder` is where this machine keeps the store's caches. For a store in a folder, it is `location`."""

    location: Location
    folder: Path
    index: Index
    large: LargeObjects
    lock: WriterLock

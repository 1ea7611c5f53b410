"""A store: a folder with one SQLite database and the large objects' files."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Self, TypeVar

from . import durable, objects, ref_versions, refs, schema
from .backend import Index, LargeObjects, WriterLock
from .counters import Counters
from .database import Database, io_error
from .errors import TfpCasError, damaged_database
from .key_index import KeyIndex
from .large_objects import LargeFiles
from .lock import FolderLock, writer_lock
from .operations import Operation, Operations
from .records import Records
from .ref_versions import last_version
from .schema import FORMAT_VERSION as FORMAT_VERSION

DATABASE_NAME = "tfp-cas.db"
_LOCKS, _SCRATCH, _LARGE, _CACHE = "locks", "tmp", "objects", "cache"

T = TypeVar("T")


def is_store(folder: Path) -> bool:
    return os.path.isfile(folder / DATABASE_NAME)


class Store:
    """Objects, refs and transactions on an index, a place for large objects and a writers' lock.

    Only this package uses `index`, `tallies` and `tags`.
    """

    def __init__(self, folder: Path, index: Index, large: LargeObjects, lock: WriterLock, records: Records) -> None:
        self.folder = folder
        self.scratch = folder / _SCRATCH
        self.cache = folder / _CACHE
        self.index = index
        self.records = records
        self.counters, self.tallies = Counters(index, "counters"), Counters(index, "tallies")
        self.tags = KeyIndex(index, self.tallies, refs.TAG_INDEX)
        keys = KeyIndex(index, self.tallies, objects.KEY_INDEX)
        self.objects = objects.Objects(index, large, self.counters, keys, self._never_published)
        self.operations = Operations(index)
        self._lock = lock
        self._is_locked = False

    @classmethod
    def open(cls, folder: Path, records: Records | None = None) -> Self:
        if not is_store(folder):
            raise TfpCasError(
                "not_found", f"There is no store at {folder}. A writing command, such as draft, makes one."
            )
        database = Database(folder.absolute() / DATABASE_NAME)
        try:
            _check_format(database)
        except BaseException:
            database.close()
            raise
        return cls._in_folder(folder.absolute(), database, records)

    @classmethod
    def empty(cls) -> Self:
        """A store with nothing in it and nothing on disk, to compare with."""
        database = Database(None)
        schema.lay_out(database, FORMAT_VERSION)
        return cls._in_folder(Path(os.devnull), database)

    @classmethod
    def create(cls, folder: Path, fill: Callable[[Self], None] | None = None, version: int = FORMAT_VERSION) -> bool:
        """Make a store unless there is one, and say whether this call made it. Safe beside others doing the same.

        `fill` gives the store its contents before anyone else can see it.
        """
        if is_store(folder):
            return False
        folder = folder.absolute()
        try:
            _prepare_folder(folder)
            with writer_lock(folder / _LOCKS):
                if is_store(folder):
                    return False
                cls._create_database(folder, fill, version)
        except OSError as error:
            raise io_error(error, folder) from error
        return True

    @property
    def id(self) -> str:
        return str(self.index.value("SELECT id FROM store"))

    def close(self) -> None:
        self.index.close()

    def refs(self, kind: str, value_type: type[T]) -> refs.Refs[T]:
        return refs.Refs(self.index, self.counters, self.tallies, self.tags, kind, value_type)

    def kinds(self) -> Iterator[str]:
        """Each kind that has a ref."""
        kind = ""
        while kind := self.index.value("SELECT min(kind) FROM refs WHERE kind > ?", kind):
            yield kind

    def last_version(self) -> int:
        return last_version(self.index)

    def version_pages(self, after: int = 0) -> Iterator[list[ref_versions.Version]]:
        """The versions of every kind of ref, oldest first. Damage is marked, not raised."""
        return ref_versions.version_pages(self.index, after)

    def reading(self) -> AbstractContextManager[None]:
        return self.index.reading()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Take this process's turn among the writers, or go on with the turn that it has."""
        if self._is_locked:
            yield
            return
        with self.index.clear_errors(), self._lock.turn():
            # A copy made by a tool that drops empty folders is still a whole store.
            self.scratch.mkdir(exist_ok=True)
            try:
                self._is_locked = True
                yield
            finally:
                self._is_locked = False

    @contextmanager
    def transaction(self, command: str, user: str, at: str) -> Iterator[Operation]:
        """Commit all of the block or none of it. The operation is logged if the block changed a ref.

        A store of an older format is migrated in the same transaction.
        """
        with self.locked(), self.index.writing():
            schema.migrate(self)
            operation = Operation(self.operations.last_id() + 1, command, user, at, last_version(self.index))
            yield operation
            if last_version(self.index) > operation.after_version:
                self.operations.append(operation)

    def _never_published(self, addresses: set[str]) -> set[str]:
        left, pages = set(addresses), self.version_pages()
        while left and (page := next(pages, None)):
            # Most calls ask about one address, and then most values need not be decoded.
            sought = min(left).encode() if len(left) == 1 else b""
            for each in page:
                if (
                    each.is_sound
                    and sought in each.value
                    and (found := self.records.derive(each.kind, each.value, None))
                ):
                    left.difference_update(found.public)
        return left

    @classmethod
    def _in_folder(cls, folder: Path, database: Database, records: Records | None = None) -> Self:
        large = LargeFiles(folder / _LARGE, folder / _SCRATCH)
        return cls(folder, database, large, FolderLock(folder / _LOCKS), records or Records())

    @classmethod
    def _create_database(cls, folder: Path, fill: Callable[[Self], None] | None, version: int) -> None:
        # Built aside and renamed, so that a folder with a database is always a whole store.
        for name in (_SCRATCH, _LARGE):
            (folder / name).mkdir(exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
        # Before the rename: once there is a database, no later writer would think to do this.
        durable.sync_path(folder)
        with (
            durable.replacing(folder / DATABASE_NAME, folder / _SCRATCH) as fresh,
            closing(Database(Path(fresh.name))) as database,
        ):
            schema.lay_out(database, version)
            if fill:
                fill(cls._in_folder(folder, database))
        durable.sync_folder(folder)


def _prepare_folder(folder: Path) -> None:
    if folder.exists():
        names = set(os.listdir(folder)) if folder.is_dir() else {folder.name}
        # The lock queue is the first thing that a store gets, so it marks one that is being made.
        begun = _LOCKS in names and names <= {_LOCKS, _SCRATCH, _LARGE, ".gitignore"}
        if names and not begun and not is_store(folder):
            raise TfpCasError(
                "io_error", f"{folder} is not a store, and holds other files. Name a new or empty folder."
            )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)


def _check_format(database: Database) -> None:
    if database.value("PRAGMA application_id") != schema.APPLICATION_ID:
        raise damaged_database(database.file, "it is empty, or another program's")
    version = database.format()
    if version < 1:
        raise damaged_database(database.file, "it names no format")
    if version > FORMAT_VERSION:
        raise TfpCasError(
            "newer_format",
            f"{database.file} has format {version}, and this tfp-cas reads up to {FORMAT_VERSION}. Upgrade tfp-cas.",
        )

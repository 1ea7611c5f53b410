"""A store: a folder with one SQLite database and the large objects' files."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Self, TypeVar

from . import counters, durable, objects, operations, ref_versions, refs
from .database import Database, io_error
from .errors import TfpCasError, damaged_database
from .key_index import KeyIndex
from .large_objects import LargeObjects
from .lock import writer_lock
from .operations import Operation
from .ref_versions import last_version

FORMAT_VERSION = 1
DATABASE_NAME = "tfp-cas.db"
_APPLICATION_ID = 0x74667063
_LOCKS, _SCRATCH, _LARGE, _CACHE = "locks", "tmp", "objects", "cache"

T = TypeVar("T")


def is_store(folder: Path) -> bool:
    return os.path.isfile(folder / DATABASE_NAME)


class Store:
    def __init__(self, folder: Path, database: Database) -> None:
        self.folder = folder
        self.scratch = folder / _SCRATCH
        self.cache = folder / _CACHE
        self.database = database
        self.counters = counters.Counters(database)
        self.objects = objects.Objects(database, LargeObjects(folder / _LARGE, self.scratch), self.counters)
        self.operations = operations.Operations(database)
        self._is_locked = False

    @classmethod
    def open(cls, folder: Path) -> Self:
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
        return cls(folder.absolute(), database)

    @classmethod
    def empty(cls) -> Self:
        """A store with nothing in it and nothing on disk, to compare with."""
        store = cls(Path(os.devnull), Database(None))
        store._lay_out()
        return store

    @classmethod
    def create(cls, folder: Path, fill: Callable[[Self], None] | None = None) -> bool:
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
                cls._create_database(folder, fill)
        except OSError as error:
            raise io_error(error, folder) from error
        return True

    @property
    def id(self) -> str:
        return str(self.database.value("SELECT id FROM store"))

    def close(self) -> None:
        self.database.close()

    def refs(self, kind: str, value_type: type[T]) -> refs.Refs[T]:
        return refs.Refs(self.database, self.counters, kind, value_type)

    def kinds(self) -> Iterator[str]:
        """Each kind that has a ref."""
        kind = ""
        while kind := self.database.value("SELECT min(kind) FROM refs WHERE kind > ?", kind):
            yield kind

    def last_version(self) -> int:
        return last_version(self.database)

    def version_pages(self, after: int = 0) -> Iterator[list[ref_versions.Version]]:
        """The versions of every kind of ref, oldest first. Damage is marked, not raised."""
        return ref_versions.version_pages(self.database, after)

    def reading(self) -> AbstractContextManager[None]:
        return self.database.reading()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Take this process's turn among the writers, or go on with the turn that it has."""
        if self._is_locked:
            yield
            return
        with self.database.clear_errors(), writer_lock(self.folder / _LOCKS):
            # A copy made by a tool that drops empty folders is still a whole store.
            self.scratch.mkdir(exist_ok=True)
            self.objects.large.folder.mkdir(exist_ok=True)
            # A writer may have died between its commit and this sync. A power cut would undo what we now build on.
            durable.sync_folder(self.folder)
            try:
                self._is_locked = True
                yield
            finally:
                self._is_locked = False

    @contextmanager
    def transaction(self, command: str, user: str, at: str) -> Iterator[Operation]:
        """Commit all of the block or none of it. The operation is logged if the block changed a ref."""
        with self.locked(), self.database.writing():
            operation = Operation(self.operations.last_id() + 1, command, user, at, last_version(self.database))
            yield operation
            if last_version(self.database) > operation.after_version:
                self.operations.append(operation)

    @classmethod
    def _create_database(cls, folder: Path, fill: Callable[[Self], None] | None) -> None:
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
            store = cls(folder, database)
            store._lay_out()
            if fill:
                fill(store)
        durable.sync_folder(folder)

    def _lay_out(self) -> None:
        indexes = self.objects.index.schema() + KeyIndex(self.database, refs.TAG_INDEX).schema()
        with self.database.clear_errors():
            self.database.connection.executescript(f"""
                PRAGMA page_size = 16384;
                -- Nobody can see this database yet, and it is synced whole before they do.
                PRAGMA main.journal_mode = MEMORY;
                PRAGMA main.synchronous = OFF;
                PRAGMA auto_vacuum = INCREMENTAL;
                BEGIN;
                PRAGMA application_id = {_APPLICATION_ID};
                PRAGMA user_version = {FORMAT_VERSION};
                CREATE TABLE store (id TEXT NOT NULL);
                INSERT INTO store VALUES ('{os.urandom(16).hex()}');
                {objects.SCHEMA} {refs.SCHEMA} {ref_versions.SCHEMA} {operations.SCHEMA} {counters.SCHEMA} {indexes}
                COMMIT;
            """)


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
    if database.value("PRAGMA application_id") != _APPLICATION_ID:
        raise damaged_database(database.file, "it is empty, or another program's")
    version = database.value("PRAGMA user_version")
    if version > FORMAT_VERSION:
        raise TfpCasError(
            "newer_format",
            f"{database.file} has format {version}, and this tfp-cas knows only {FORMAT_VERSION}. Upgrade tfp-cas.",
        )

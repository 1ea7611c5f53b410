"""Find, open and make a store in a folder: one SQLite database, and a file for each large object."""

import os
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from . import durable, schema
from .backend import Parts
from .database import Database, io_error
from .errors import TfpCasError, damaged_database
from .large_objects import LargeFiles
from .lock import FolderLock, writer_lock

DATABASE_NAME = "tfp-cas.db"
SCRATCH = "tmp"
_LOCKS, _LARGE = "locks", "objects"


def is_store(folder: Path) -> bool:
    return os.path.isfile(folder / DATABASE_NAME)


def open_parts(folder: Path) -> Parts | None:
    """None if the folder holds no store."""
    if not is_store(folder):
        return None
    database = Database(folder.absolute() / DATABASE_NAME)
    try:
        if database.value("PRAGMA application_id") != schema.APPLICATION_ID:
            raise damaged_database(database.file, "it is empty, or another program's")
        schema.require_known_format(database.format(), database.file)
    except BaseException:
        database.close()
        raise
    return _parts(folder.absolute(), database)


def empty_parts() -> Parts:
    database = Database(None)
    schema.lay_out(database, schema.FORMAT_VERSION)
    return _parts(Path(os.devnull), database)


def create(folder: Path, fill: Callable[[Parts], None], version: int) -> bool:
    """Make a store unless there is one, and say whether this call made it."""
    if is_store(folder):
        return False
    folder = folder.absolute()
    try:
        _prepare_folder(folder)
        with writer_lock(folder / _LOCKS):
            if is_store(folder):
                return False
            _create_database(folder, fill, version)
    except OSError as error:
        raise io_error(error, folder) from error
    return True


def _parts(folder: Path, database: Database) -> Parts:
    return Parts(folder, folder, database, LargeFiles(folder / _LARGE, folder / SCRATCH), FolderLock(folder / _LOCKS))


def _create_database(folder: Path, fill: Callable[[Parts], None], version: int) -> None:
    # Built aside and renamed, so that a folder with a database is always a whole store.
    for name in (SCRATCH, _LARGE):
        (folder / name).mkdir(exist_ok=True)
    (folder / ".gitignore").write_text("*\n")
    # Before the rename: once there is a database, no later writer would think to do this.
    durable.sync_path(folder)
    with (
        durable.replacing(folder / DATABASE_NAME, folder / SCRATCH) as fresh,
        closing(Database(Path(fresh.name))) as database,
    ):
        schema.lay_out(database, version)
        fill(_parts(folder, database))
    durable.sync_folder(folder)


def _prepare_folder(folder: Path) -> None:
    if folder.exists():
        names = set(os.listdir(folder)) if folder.is_dir() else {folder.name}
        # The lock queue is the first thing that a store gets, so it marks one that is being made.
        begun = _LOCKS in names and names <= {_LOCKS, SCRATCH, _LARGE, ".gitignore"}
        if names and not begun and not is_store(folder):
            raise TfpCasError(
                "io_error", f"{folder} is not a store, and holds other files. Name a new or empty folder."
            )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)

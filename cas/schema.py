"""The tables of each format, and the steps that lead from format 1 to today's."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct

from . import counters, key_index, objects, operations, ref_copies, ref_versions, refs
from .database import Database, on_sqlite

if TYPE_CHECKING:
    import sqlite_utils

    from .store import Store

FORMAT_VERSION = 2
APPLICATION_ID = 0x74667063
_MIGRATION_SET = "tfp-cas"

_FORMAT_1 = f"""
CREATE TABLE store (id TEXT NOT NULL);
{objects.SCHEMA} {refs.SCHEMA} {ref_versions.SCHEMA} {operations.SCHEMA} {counters.schema("counters")};
{key_index.schema(objects.KEY_INDEX)} {key_index.schema(refs.TAG_INDEX)}
"""
# As sqlite-utils makes it. A new store is laid out without that library, whose import takes longer than a small draft.
_APPLIED_STEPS = """
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY, "migration_set" TEXT, "name" TEXT, "applied_at" TEXT
);
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name" ON "_sqlite_migrations" ("migration_set", "name");
"""


class Step(Struct, frozen=True):
    """One step of the migration. It must be safe to run twice, and its name never changes.

    A new store runs only the `statements`. A store with contents then runs `fill`, which may read and write refs.
    """

    name: str
    statements: tuple[str, ...] = ()
    fill: Callable[["Store"], None] | None = None


def _fill_cross_checks(store: "Store") -> None:
    from .rebuild import add_cross_checks

    add_cross_checks(store)


STEPS = [
    Step(
        "cross_checks",
        (ref_copies.SCHEMA, refs.SCOPE_SCHEMA, objects.PRIVATE_SCHEMA, counters.schema("IF NOT EXISTS tallies")),
        _fill_cross_checks,
    ),
]


def lay_out(database: Database, version: int) -> None:
    """Give a database that nobody can see yet the empty tables of a format."""
    steps = STEPS if version > 1 else []
    statements = "".join(f"{each};" for step in steps for each in step.statements)
    applied = "".join(
        f"INSERT INTO _sqlite_migrations VALUES (NULL, '{_MIGRATION_SET}', '{step.name}', '');" for step in steps
    )
    with database.clear_errors():
        database.connection.executescript(f"""
            PRAGMA page_size = 16384;
            -- It is synced whole before anyone sees it.
            PRAGMA main.journal_mode = MEMORY;
            PRAGMA main.synchronous = OFF;
            PRAGMA auto_vacuum = INCREMENTAL;
            BEGIN;
            PRAGMA application_id = {APPLICATION_ID};
            PRAGMA user_version = {version};
            {_FORMAT_1} {statements} {_APPLIED_STEPS if steps else ""} {applied}
            INSERT INTO store VALUES ('{os.urandom(16).hex()}');
            COMMIT;
        """)


def migrate(store: "Store") -> None:
    """Take the steps that the store lacks. Call this inside a write transaction, with which they stand or fall."""
    database = on_sqlite(store.index)
    if database.format() == FORMAT_VERSION:
        applied = database.rows("SELECT name FROM _sqlite_migrations WHERE migration_set = ?", _MIGRATION_SET)
        if {(step.name,) for step in STEPS} <= set(applied):
            return
    _take_steps(database, store)


def has_its_schema(store: "Store") -> bool:
    """Whether every table and index is as the migration would leave it."""
    database, expected = on_sqlite(store.index), Database(None)
    try:
        lay_out(expected, 1)
        if database.format() > 1:
            _take_steps(expected, None)
        with database.clear_errors():
            return _definitions(expected) <= _definitions(database)
    finally:
        expected.close()


def _take_steps(database: Database, store: "Store | None") -> None:
    from sqlite_utils import Migrations

    def action(step: Step) -> Callable[["sqlite_utils.Database"], None]:
        def take(tables: "sqlite_utils.Database") -> None:
            for statement in step.statements:
                tables.execute(statement)
            if store and step.fill:
                step.fill(store)

        return take

    migrations = Migrations(_MIGRATION_SET)
    for step in STEPS:
        migrations(name=step.name)(action(step))
    database.rows(f"PRAGMA user_version = {FORMAT_VERSION}")
    migrations.apply(_wrapped(database))


def _definitions(database: Database) -> set[str]:
    # White space differs between the tables that the library makes and those that are laid out here.
    return {"".join(each.split()) for each in _wrapped(database).schema.split(";")}


def _wrapped(database: Database) -> "sqlite_utils.Database":
    import sqlite_utils

    return sqlite_utils.Database(database.connection, recursive_triggers=False, execute_plugins=False)

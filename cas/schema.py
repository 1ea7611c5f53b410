"""The tables of each format, and the steps that lead from format 1 to today's."""

import os
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

from msgspec import Struct

from . import counters, key_index, objects, operations, ref_copies, ref_versions, refs
from .database import Database
from .errors import TfpCasError, damaged_database

if TYPE_CHECKING:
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

    def take(self, store: "Store") -> None:
        for statement in self.statements:
            store.index.rows(statement)
        if self.fill:
            self.fill(store)


def _fill_cross_checks(store: "Store") -> None:
    from .rebuild import add_cross_checks

    add_cross_checks(store)


def recount_buckets(store: "Store") -> None:
    store.objects.keys.recount_buckets()
    store.tags.recount_buckets()


STEPS = [
    Step(
        "cross_checks",
        (ref_copies.SCHEMA, refs.SCOPE_SCHEMA, objects.PRIVATE_SCHEMA, counters.schema("IF NOT EXISTS tallies")),
        _fill_cross_checks,
    ),
    Step("key_buckets", tuple(map(key_index.buckets_schema, (objects.KEY_INDEX, refs.TAG_INDEX))), recount_buckets),
]


def statements_of(version: int) -> str:
    """The SQL that makes a format's empty tables."""
    steps = STEPS if version > 1 else []
    return _FORMAT_1 + "".join(f"{each};" for step in steps for each in step.statements)


def new_store_id() -> str:
    return os.urandom(16).hex()


def require_known_format(version: int, place: object) -> None:
    if version < 1:
        raise damaged_database(place, "it names no format")
    if version > FORMAT_VERSION:
        raise TfpCasError(
            "newer_format",
            f"{place} has format {version}, and this tfp-cas reads up to {FORMAT_VERSION}. Upgrade tfp-cas.",
        )


def content_tables(version: int) -> dict[str, list[str]]:
    """The columns of each table that holds a store's contents, in any kind of database."""
    with closing(Database(None)) as expected:
        expected.connection.executescript(statements_of(version))
        return {table: columns for table, columns in expected.columns().items() if table != "store"}


def lay_out(database: Database, version: int) -> None:
    """Give a database that nobody can see yet the empty tables of a format."""
    steps = STEPS if version > 1 else []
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
            {statements_of(version)} {_APPLIED_STEPS if steps else ""} {applied}
            INSERT INTO store VALUES ('{new_store_id()}');
            COMMIT;
        """)


def migrate(store: "Store") -> None:
    """Take the steps that the store lacks. Call this inside a write transaction, with which they stand or fall."""
    if not isinstance(database := store.index, Database):
        _migrate_in_postgres(store)
        return
    if database.format() == FORMAT_VERSION:
        applied = database.rows("SELECT name FROM _sqlite_migrations WHERE migration_set = ?", _MIGRATION_SET)
        if {(step.name,) for step in STEPS} <= set(applied):
            return
    _take_steps(database, store)


def has_its_schema(store: "Store") -> bool:
    """Whether every table and index is as the migration would leave it."""
    if not isinstance(database := store.index, Database):
        found = database.columns()
        return all(found.get(table) == columns for table, columns in content_tables(database.format()).items())
    with closing(Database(None)) as expected:
        lay_out(expected, database.format())
        return _definitions(expected) <= _definitions(database)


def _migrate_in_postgres(store: "Store") -> None:
    """sqlite-utils, which keeps this account for SQLite, knows no other database."""
    index = store.index
    require_known_format(index.format(), store.location)
    taken = {name for (name,) in index.rows("SELECT name FROM migrations")}
    for step in STEPS:
        if step.name not in taken:
            step.take(store)
            index.insert("migrations", [(step.name,)])


def _take_steps(database: Database, store: "Store") -> None:
    import sqlite_utils

    def action(step: Step) -> Callable[[sqlite_utils.Database], None]:
        return lambda _: step.take(store)

    migrations = sqlite_utils.Migrations(_MIGRATION_SET)
    for step in STEPS:
        migrations(name=step.name)(action(step))
    database.rows(f"PRAGMA user_version = {FORMAT_VERSION}")
    migrations.apply(sqlite_utils.Database(database.connection, recursive_triggers=False, execute_plugins=False))


def _definitions(database: Database) -> set[bytes]:
    # White space differs between the tables that sqlite-utils makes and those that are laid out here.
    rows = database.rows("SELECT CAST(sql AS BLOB) FROM sqlite_master WHERE sql IS NOT NULL")
    return {b"".join(sql.split()) for (sql,) in rows}

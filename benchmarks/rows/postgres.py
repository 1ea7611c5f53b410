"""A store in PostgreSQL: batches beside the same batches into SQLite, and many clients. Every commit is durable."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bench import REPOSITORY, Bench, Figure, within

from rows.crowd import on_store
from rows.million import filled_with_a_million, flatness, in_batches


def postgres(bench: Bench) -> Iterator[Figure]:
    work, in_sqlite = "1,000,000 Problems in batches, into PostgreSQL", filled_with_a_million(bench)
    with databases() as new_database:
        os.sync()
        timing = in_batches(bench, "tfp-cas", new_database(), bench.scaled(1_000_000))
    yield within(work, timing.seconds, "SQLite", in_sqlite.seconds, 1.5)
    yield flatness(work, timing)


def crowd_on_postgres(bench: Bench) -> Iterator[Figure]:
    with databases() as new_database:
        yield from on_store(bench, "PostgreSQL", new_database(), bench.scaled(60))


@contextmanager
def databases() -> Iterator[Callable[[], str]]:
    """Start a server on loopback, and give a function that makes a database there and gives its address."""
    sys.path.insert(0, str(REPOSITORY / "tests"))
    from support.services import Postgres

    # The settings that docs/teams.md advises.
    with Postgres("shared_buffers=1GB", "max_wal_size=8GB", durable=True) as server:
        yield server.new_database

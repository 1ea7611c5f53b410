"""A store in PostgreSQL: batches beside the same batches into SQLite, and many clients. Every commit is durable."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path

from bench import PROGRAMS, REPOSITORY, Bench, Figure, within

from rows.crowd import on_store


def postgres(bench: Bench, count: int = 1000, seconds: int = 60) -> Iterator[Figure]:
    bench = _with_the_extra(bench)

    def batches(store: object) -> list[float]:
        timing = bench.run(bench.python, PROGRAMS / "batches.py", "tfp-cas", store, count)
        return list(map(float, timing.output.split()))

    in_sqlite = batches(bench.settled("beside-postgres"))
    bench.settled("beside-postgres")
    with _database() as address:
        taken = batches(address)
    first, last = sum(taken[: count // 10]), sum(taken[-count // 10 :])
    yield within(f"{count * 1000:,} Problems in batches, into PostgreSQL", sum(taken), "SQLite", sum(in_sqlite), 1.5)
    yield within("the last tenth of those", last, "the first tenth", first, 1.5)
    with _database() as address:
        yield from on_store(bench, "PostgreSQL", address, seconds)


def _with_the_extra(bench: Bench) -> Bench:
    """The installed copy lacks the `postgres` extra, so the Python that runs the benchmarks runs both contenders."""
    bench = copy(bench)
    bench.python, bench.tfp_cas = Path(sys.executable), Path(sys.executable).with_name("tfp-cas")
    bench.environment = bench.environment | {"XDG_CACHE_HOME": str(bench.folder / "cache")}
    return bench


@contextmanager
def _database() -> Iterator[str]:
    sys.path.insert(0, str(REPOSITORY / "tests"))
    from support.services import Postgres

    # The settings that docs/teams.md advises.
    with Postgres("shared_buffers=1GB", "max_wal_size=8GB", durable=True) as server:
        yield server.new_database()

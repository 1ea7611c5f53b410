"""Batches into PostgreSQL, beside the same batches into SQLite. Both commit durably."""

import sys
from collections.abc import Iterator

from bench import PROGRAMS, REPOSITORY, Bench, Figure, within


def postgres(bench: Bench, count: int = 1000) -> Iterator[Figure]:
    sys.path.insert(0, str(REPOSITORY / "tests"))
    from support.services import Postgres

    def batches(store: object) -> list[float]:
        # The installed copy has no extras, so this Python runs both.
        cache = f"XDG_CACHE_HOME={bench.folder / 'cache'}"
        timing = bench.run("env", cache, sys.executable, PROGRAMS / "batches.py", "tfp-cas", store, count)
        return list(map(float, timing.output.split()))

    in_sqlite = batches(bench.settled("beside-postgres"))
    bench.settled("beside-postgres")
    # The settings that docs/teams.md advises.
    with Postgres("shared_buffers=1GB", "max_wal_size=8GB", durable=True) as server:
        seconds = batches(server.new_database())
    first, last = sum(seconds[: count // 10]), sum(seconds[-count // 10 :])
    yield within(f"{count * 1000:,} Problems in batches, into PostgreSQL", sum(seconds), "SQLite", sum(in_sqlite), 1.5)
    yield within("the last tenth of those", last, "the first tenth", first, 1.5)

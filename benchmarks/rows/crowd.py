"""32 clients on two servers that share one store."""

import json
import statistics
from collections.abc import Iterator

from bench import PROGRAMS, Bench, Figure, duration

from rows.cloning import served


def crowd(bench: Bench) -> Iterator[Figure]:
    yield from on_store(bench, "a folder", str(bench.settled("crowded")), bench.scaled(60))


def on_store(bench: Bench, kind: str, store: str, seconds: int) -> Iterator[Figure]:
    with served(bench, store) as first, served(bench, store) as second:
        timings = json.loads(bench.run(bench.python, PROGRAMS / "crowd.py", seconds, store, first, second).output)
    for name, taken in sorted(timings.items()):
        cuts = statistics.quantiles(taken, n=100, method="inclusive")
        percentiles = ", ".join(f"p{each} {duration(cuts[each - 1])}" for each in (50, 95, 99))
        yield Figure(f"32 clients on two servers, {kind}: {name}", percentiles, len(taken) / seconds, " a second")

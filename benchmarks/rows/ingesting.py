"""`ingest` of each format, beside the same Problems through `Registry.draft`."""

import json
from collections.abc import Iterator
from functools import partial

from bench import PROGRAMS, Bench, Figure, Timing, memory, within
from inputs import corpora
from programs.page_cache import warmed

_RECORDS = 100_000
_SOURCES = {
    "JSON Lines": "corpus.jsonl",
    "a JSON array": "corpus.json",
    "CSV": "corpus.csv",
    "Parquet": "corpus.parquet",
    "a folder": "corpus",
}


def ingest(bench: Bench) -> Iterator[Figure]:
    def ingested(source: str, store: str = "") -> Timing:
        options = ("--campaign", folder / "campaign", "--json", "--store", store or bench.settled("store"))
        # The kernel may drop idle files from its cache while the other formats run.
        if (folder / source).is_dir():
            warmed(folder / source)
        return bench.run(bench.tfp_cas, "ingest", folder / source, *options)

    folder, records = warmed(corpora(bench, _RECORDS)), bench.scaled(_RECORDS)
    drafted, *timings = bench.in_turns(
        lambda: bench.run(bench.python, PROGRAMS / "corpora.py", "draft", bench.settled("drafted"), records),
        *(partial(ingested, source) for source in _SOURCES.values()),
    )
    assert json.loads(ingested("corpus.csv", "drafted").output)["counts"]["noop"] == records, "other Problems"
    for name, timing in zip(_SOURCES, timings, strict=True):
        yield within(
            f"`ingest`, {_RECORDS:,} records of {name}", timing.seconds, "`Registry.draft`", drafted.seconds, 1.5
        )
    yield memory(
        f"`ingest`, {_RECORDS:,} records, in the costliest format", max(each.megabytes for each in timings), 300
    )

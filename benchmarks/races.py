"""Every race, in the order in which they run. Those that matter least come last, where a time limit may cut them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import inputs
from bench import Bench, Figure
from rows import growth
from rows.checking import fixtures
from rows.cloning import clone
from rows.comparing import against_earlier, unchanged
from rows.crowd import crowd
from rows.ingesting import ingest
from rows.large_folders import folder_of_a_million, large_folder
from rows.million import batches, million, million_beside_peer, short_commands
from rows.pages import pages
from rows.postgres import crowd_on_postgres, postgres
from rows.publishing import first_draft, large_blobs, slower_peers
from rows.searching import search
from rows.serving import large_archives, remote
from rows.solving import leaderboard, submit


@dataclass(frozen=True)
class Race:
    """Some measurements that are made together, and give rows to one table of docs/performance.md."""

    measure: Callable[[Bench], Iterator[Figure] | Iterator[list[str]]]
    table: str
    rounds: int
    # About how long it takes on two idle cores, once its inputs are made.
    seconds: int
    only_if_named: bool = False

    @property
    def name(self) -> str:
        return self.measure.__name__


RACES = (
    Race(first_draft, "publishing", 7, 45),
    Race(large_blobs, "publishing", 7, 30),
    Race(unchanged, "publishing", 9, 50),
    Race(against_earlier, "publishing", 15, 40),
    Race(batches, "publishing", 3, 55),
    Race(large_folder, "publishing", 1, 70),
    Race(search, "features", 5, 45),
    Race(clone, "features", 5, 50),
    Race(submit, "features", 9, 20),
    Race(leaderboard, "features", 9, 25),
    Race(ingest, "features", 1, 65),
    Race(crowd_on_postgres, "crowd", 1, 75),
    Race(million, "publishing", 1, 75),
    Race(short_commands, "others", 15, 20),
    Race(pages, "features", 5, 20),
    Race(postgres, "features", 1, 120),
    Race(million_beside_peer, "publishing", 1, 220),
    Race(growth.commands, "commands", 3, 340),
    Race(growth.shapes, "shapes", 3, 120),
    Race(growth.commands_on_postgres, "commands on PostgreSQL", 3, 450),
    Race(growth.shapes_on_postgres, "shapes on PostgreSQL", 3, 120),
    Race(fixtures, "others", 5, 10),
    Race(slower_peers, "others", 1, 25),
    Race(remote, "others", 3, 25),
    Race(large_archives, "others", 1, 60),
    Race(crowd, "crowd", 1, 70),
    Race(folder_of_a_million, "others", 1, 240, only_if_named=True),
)


def make_inputs(bench: Bench) -> None:
    """All that the races would make on first use, except the folder of a million."""
    for count in (100, 10_000, 100_000):
        inputs.standard(bench, count)
    inputs.standard(bench, 32, blob_kib=16 << 10)
    inputs.corpora(bench, 100_000)
    inputs.written(bench, inputs.with_fixtures, 500)
    inputs.written(bench, inputs.contest, 1)
    for size in (growth.SMALL, growth.MEDIUM, growth.LARGE):
        inputs.written(bench, inputs.plain, size)
    for shape, count in growth.SHAPES.values():
        for size in (count, count * 10):
            inputs.written(bench, shape, size)

"""The memory that each command takes on a very large folder. Each writes `--json`, its longest output."""

import json
from collections.abc import Iterator

from bench import Bench, Figure, duration
from inputs import edited, root_skill, standard
from programs.page_cache import warmed


def _measured(bench: Bench, work: str, target: float, *arguments: object) -> Figure:
    timing = bench.run(bench.tfp_cas, *arguments, "--store", "store", "--json", keep_output=False)
    return Figure(work, f"peak RSS, in {duration(timing.seconds)}", timing.megabytes, " MB", target)


def large_folder(bench: Bench) -> Iterator[Figure]:
    package = warmed(standard(bench, 100_000))

    def measured(work: str, *arguments: object) -> Figure:
        return _measured(bench, f"{work}, a folder of 100,000", 300, *arguments)

    bench.settled("store")
    yield measured("`lint`", "lint", package)
    yield measured("`draft`", "draft", package)
    yield measured("`diff`", "diff", package)
    with edited(root_skill(package)):
        yield measured("`diff` that revises all", "diff", package)
        yield measured("`upload` that revises all", "upload", package)
    [saved] = json.loads(bench.run(bench.tfp_cas, "uploads", "--store", "store", "--json").output)["uploads"]
    yield measured("`apply` that revises all", "apply", saved["upload_id"], "--plan-hash", saved["plan_hash"])


def folder_of_a_million(bench: Bench) -> Iterator[Figure]:
    package = standard(bench, 1_000_000)
    bench.settled("store")
    yield _measured(bench, "`draft`, a folder of 1,000,000", 1000, "draft", package)

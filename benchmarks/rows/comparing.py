"""Reading a store that is already there: diff, watch and fsck."""

import json
import os
import time
from collections.abc import Iterator

from bench import Bench, Figure, Timing, faster, within
from inputs import standard


def unchanged(bench: Bench) -> Iterator[Figure]:
    package = standard(bench)
    bench.draft(package)
    bench.git_commit(package)
    os.sync()
    diff, status, fsck, git_fsck = bench.in_turns(
        lambda: bench.run(bench.tfp_cas, "diff", package, "--store", "store", "--exit-code"),
        lambda: bench.git(package, "status"),
        lambda: bench.run(bench.tfp_cas, "fsck", "--store", "store"),
        lambda: bench.git(package, "fsck", "--full"),
        rounds=bench.rounds * 2,
    )
    yield within("`diff`, nothing changed", diff.seconds, "`git status`", status.seconds, 1.5)
    yield faster("`fsck`, 10,000 Problems", fsck.seconds, "`git fsck --full`", git_fsck.seconds, 1)

    statement = next(package.glob("problems/*/statement.md"))
    original = statement.read_bytes()
    with bench.running(bench.tfp_cas, "diff", package, "--store", "store", "--watch", "--json") as watching:
        assert watching.stdout
        reports = watching.stdout
        reports.readline()

        def edit() -> Timing:
            time.sleep(0.3)
            changing = statement.read_bytes() == original
            started = time.perf_counter()
            statement.write_bytes(original + b"More.\n" if changing else original)
            while True:
                line, seconds = reports.readline(), time.perf_counter() - started
                if json.loads(line)["reconciliation"]["counts"]["revise"] == changing:
                    return Timing(seconds, 0)

        try:
            watch, status = bench.in_turns(edit, lambda: bench.git(package, "status"), rounds=bench.rounds * 2)
        finally:
            statement.write_bytes(original)
    yield faster("`diff --watch`, from an edit to its report", watch.seconds, "`git status`", status.seconds, 4)

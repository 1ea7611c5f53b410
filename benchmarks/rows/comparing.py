"""Reading a store that is already there: diff, watch and fsck."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from bench import Bench, Figure, Timing, faster, within
from inputs import edited, root_skill, standard


def unchanged(bench: Bench) -> Iterator[Figure]:
    package, count = standard(bench), bench.scaled(10_000)
    bench.draft(package)
    bench.git_commit(package)
    os.sync()

    def diff() -> Timing:
        return bench.run(bench.tfp_cas, "diff", package, "--store", "store")

    def diff_after_edit() -> Timing:
        with edited(root_skill(package)):
            timing = diff()
        assert f"{count:,} revise".encode() in timing.output
        return timing

    quiet, status, after_edit, fsck, git_fsck = bench.in_turns(
        diff,
        lambda: bench.git(package, "status"),
        diff_after_edit,
        lambda: bench.run(bench.tfp_cas, "fsck", "--store", "store"),
        lambda: bench.git(package, "fsck", "--full"),
    )
    assert b"No changes" in quiet.output
    yield within("`diff`, nothing changed", quiet.seconds, "`git status`", status.seconds, 1)
    yield within("`diff`, a root Skill edited", after_edit.seconds, "nothing changed", quiet.seconds, 2)
    yield faster("`fsck`, 10,000 Problems", fsck.seconds, "`git fsck --full`", git_fsck.seconds, 1)

    with _watching(bench, bench.tfp_cas, "store", package, _statement(package), 1) as edit:
        watch, status = bench.in_turns(edit, lambda: bench.git(package, "status"))
    yield faster("`diff --watch`, from an edit to its report", watch.seconds, "`git status`", status.seconds, 4)
    with _watching(bench, bench.tfp_cas, "store", package, root_skill(package), count) as edit:
        [watch] = bench.in_turns(edit)
    yield within("`diff --watch`, a root Skill edited", watch.seconds, "an unchanged `diff`", quiet.seconds, 2)


def against_earlier(bench: Bench) -> Iterator[Figure]:
    """What must be no worse than in the last release."""
    if not bench.earlier:
        raise RuntimeError("No --earlier program was given.")
    package, contenders = standard(bench), {"store": bench.tfp_cas, "earlier": bench.earlier}
    for store, program in contenders.items():
        bench.run(program, "draft", package, "--store", bench.settled(store))
    ours, theirs = ((bench.folder / store / "tfp-cas.db").stat().st_size / 1e6 for store in contenders)
    measured = f"{ours:.1f} MB; the last release {theirs:.1f} MB"
    yield Figure("size of a store of 10,000", measured, ours / theirs, "x the size", 1)

    def runs(*arguments: str) -> list[Callable[[], Timing]]:
        return [partial(bench.run, program, *arguments, "--store", store) for store, program in contenders.items()]

    for name, both in {
        "`fsck`": runs("fsck"),
        "`show`": runs("show", _statement(package).parent.name),
        "`--help`": [partial(bench.run, program, "--help") for program in contenders.values()],
    }.items():
        now, before = bench.in_turns(*both)
        yield within(name, now.seconds, "the last release", before.seconds, 1)
    watches = []
    for store, program in contenders.items():
        with _watching(bench, program, store, package, _statement(package), 1) as edit:
            watches += bench.in_turns(edit)
    yield within("`diff --watch`", watches[0].seconds, "the last release", watches[1].seconds, 1)


def _statement(package: Path) -> Path:
    return min(package.glob("problems/*/statement.md"))


@contextmanager
def _watching(
    bench: Bench, program: Path, store: str, package: Path, file: Path, revised: int
) -> Iterator[Callable[[], Timing]]:
    """Gives a function that edits `file`, or undoes the edit, and times the report."""
    original = file.read_bytes()
    with bench.running(program, "diff", package, "--store", store, "--watch", "--json") as watching:
        assert watching.stdout
        reports = watching.stdout
        reports.readline()

        def edit() -> Timing:
            time.sleep(0.3)
            changing = file.read_bytes() == original
            started = time.perf_counter()
            file.write_bytes(original + b"More.\n" if changing else original)
            while True:
                line, seconds = reports.readline(), time.perf_counter() - started
                assert line, "diff --watch has ended"
                reconciliation = json.loads(line)["reconciliation"]
                if reconciliation and reconciliation["counts"]["revise"] == changing * revised:
                    return Timing(seconds, 0)

        try:
            yield edit
        finally:
            file.write_bytes(original)

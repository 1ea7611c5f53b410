"""Problems in batches, up to a million, and short commands on the store that they make."""

from collections.abc import Iterator
from itertools import count

from bench import PROGRAMS, Bench, Figure, Timing, duration, faster, memory, within

from rows.pages import pages_of

_BATCHES = 1000


def _in_batches(bench: Bench, contender: str, store: str, how_many: int) -> Timing:
    return bench.run(bench.python, PROGRAMS / "batches.py", contender, bench.settled(store), how_many)


def batches(bench: Bench) -> Iterator[Figure]:
    ours, packs = bench.in_turns(
        lambda: _in_batches(bench, "tfp-cas", "store", 100),
        lambda: _in_batches(bench, "disk-objectstore", "packs", 100),
        rounds=min(bench.rounds, 3),
    )
    yield faster("100,000 Problems in batches of 1,000", ours.seconds, "disk-objectstore", packs.seconds, 2)


def million(bench: Bench) -> Iterator[Figure]:
    work = "1,000,000 Problems in batches of 1,000"
    packs = _in_batches(bench, "disk-objectstore", "packs", _BATCHES)
    ours = _in_batches(bench, "tfp-cas", "large", _BATCHES)
    seconds = list(map(float, ours.output.split()))
    first, last = sum(seconds[: _BATCHES // 10]), sum(seconds[-_BATCHES // 10 :])
    yield faster(work, ours.seconds, "disk-objectstore", packs.seconds, 3)
    yield within("the last tenth of those", last, "the first tenth", first, 1.5)
    yield memory(work, ours.megabytes, 300)
    _in_batches(bench, "tfp-cas", "small", 1)
    yield from _short_commands(bench)
    yield from pages_of(bench, "large", "1,000,000")


def _short_commands(bench: Bench) -> Iterator[Figure]:
    def on(store: str, *arguments: str) -> Timing:
        return bench.run(bench.tfp_cas, *arguments, "--store", store)

    def draft(store: str) -> Timing:
        (bench.folder / "one/statement.md").write_text(f"Revision {next(revisions)}.")
        return on(store, "draft", "one")

    revisions, rounds = count(), bench.rounds * 4
    bench.run(bench.tfp_cas, "init", bench.fresh("one"))
    typer, usage, show = bench.in_turns(
        lambda: bench.run(bench.python, "-c", "import typer"),
        lambda: bench.run(bench.tfp_cas, "--help"),
        lambda: on("large", "show", "p-0777777"),
        rounds=rounds,
    )
    yield within("`--help`", usage.seconds, "importing typer", typer.seconds, 2)
    yield within("`show`, among 1,000,000", show.seconds, "importing typer", typer.seconds, 2)
    for name, run in {
        "`show`": lambda store: on(store, "show", "p-0000777"),
        "`status`": lambda store: on(store, "status"),
        "`draft` of one Problem": draft,
    }.items():
        large, small = bench.in_turns(lambda: run("large"), lambda: run("small"), rounds=rounds)  # noqa: B023
        measured = f"{duration(large.seconds)}; among 1,000 {duration(small.seconds)}"
        yield Figure(f"{name}, among 1,000,000", measured, large.seconds / small.seconds, "x the time")

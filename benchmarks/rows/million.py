"""Problems in batches, up to a million, and short commands on the store that they make."""

import json
from collections.abc import Iterator
from itertools import count

from bench import PROGRAMS, Bench, Figure, Timing, faster, memory, within

_WORK = "1,000,000 Problems in batches of 1,000"
# The store of a million, which several races use.
LARGE = "large"


def in_batches(bench: Bench, contender: str, store: object, problems: int) -> Timing:
    """Its output is the seconds of each batch."""
    return bench.run(bench.python, PROGRAMS / "batches.py", contender, store, max(1, problems // 1000))


def filled_with_a_million(bench: Bench) -> Timing:
    """Fill the store `LARGE`, unless an earlier race of this run has, and say what that took."""
    saved = bench.folder / "large.json"
    if not saved.exists():
        timing = in_batches(bench, "tfp-cas", bench.settled(LARGE), bench.scaled(1_000_000))
        saved.write_text(json.dumps([timing.seconds, timing.megabytes, timing.output.decode()]))
    seconds, megabytes, output = json.loads(saved.read_text())
    return Timing(seconds, megabytes, output.encode())


def flatness(work: str, timing: Timing) -> Figure:
    seconds = list(map(float, timing.output.split()))
    tenth = max(1, len(seconds) // 10)
    return within(f"{work}: the last tenth", sum(seconds[-tenth:]), "the first tenth", sum(seconds[:tenth]), 1.5)


def batches(bench: Bench) -> Iterator[Figure]:
    problems = bench.scaled(100_000)
    ours, packs = bench.in_turns(
        lambda: in_batches(bench, "tfp-cas", bench.settled("store"), problems),
        lambda: in_batches(bench, "disk-objectstore", bench.settled("packs"), problems),
    )
    yield faster("100,000 Problems in batches of 1,000", ours.seconds, "disk-objectstore", packs.seconds, 2)


def million(bench: Bench) -> Iterator[Figure]:
    ours = filled_with_a_million(bench)
    yield flatness(_WORK, ours)
    yield memory(_WORK, ours.megabytes, 300)


def million_beside_peer(bench: Bench) -> Iterator[Figure]:
    ours = filled_with_a_million(bench)
    packs = in_batches(bench, "disk-objectstore", bench.settled("packs"), bench.scaled(1_000_000))
    yield faster(_WORK, ours.seconds, "disk-objectstore", packs.seconds, 3)


def short_commands(bench: Bench) -> Iterator[Figure]:
    def on(store: str, *arguments: str) -> Timing:
        return bench.run(bench.tfp_cas, *arguments, "--store", store)

    def draft(store: str) -> Timing:
        (bench.folder / "one/statement.md").write_text(f"Revision {next(revisions)}.")
        return on(store, "draft", "one")

    filled_with_a_million(bench)
    in_batches(bench, "tfp-cas", bench.settled("small"), 1000)
    revisions = count()
    bench.run(bench.tfp_cas, "init", bench.fresh("one"))
    typer, usage, show = bench.in_turns(
        lambda: bench.run(bench.python, "-c", "import typer"),
        lambda: bench.run(bench.tfp_cas, "--help"),
        lambda: on(LARGE, "show", f"p-{bench.scaled(777_777):07d}"),
    )
    yield within("`--help`", usage.seconds, "importing typer", typer.seconds, 2)
    yield within("`show`, among 1,000,000", show.seconds, "importing typer", typer.seconds, 2)
    for name, run in {
        "`show`": lambda store: on(store, "show", "p-0000777"),
        "`status`": lambda store: on(store, "status"),
        "`draft` of one Problem": draft,
    }.items():
        large, small = bench.in_turns(lambda: run(LARGE), lambda: run("small"))  # noqa: B023
        yield within(f"{name}, among 1,000,000", large.seconds, "among 1,000", small.seconds)

"""Submitting to a contest as it grows, and reading its standings."""

import json
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench import PROGRAMS, Bench, Figure, Timing, within
from inputs import contest, written

_PROGRAM, _SLUG = PROGRAMS / "solve.py", "contest"
# So many answers are timed in each round.
_TIMED = 5


def _contest(bench: Bench, name: str, submissions: int) -> Path:
    bench.draft(written(bench, contest, 1), name)
    bench.run(bench.python, _PROGRAM, "fill", name, bench.scaled(submissions))
    return bench.folder / name


@contextmanager
def _submitting(bench: Bench, around: int) -> Iterator[Callable[[], Timing]]:
    """Gives a function that submits a few answers to a contest that has about so many, and gives their median time."""
    store = _contest(bench, f"submitted-{around}", around - _TIMED * (bench.rounds + 1) // 2)
    token = json.loads(bench.run(bench.tfp_cas, "user", "token", "local", "--store", store, "--json").output)["token"]
    with bench.running(bench.tfp_cas, "serve", "--store", store, "--port", 0, "--json") as server:
        assert server.stdout
        command = (bench.python, _PROGRAM, "submit", json.loads(server.stdout.readline())["url"], token, _TIMED)
        yield lambda: Timing(statistics.median(json.loads(bench.run(*command).output)), 0)


def submit(bench: Bench) -> Iterator[Figure]:
    with _submitting(bench, 100) as to_few, _submitting(bench, 10_000) as to_many:
        early, late = bench.in_turns(to_few, to_many)
    yield within("`submit` over MCP, builtin checker, the 10,000th", late.seconds, "the 100th", early.seconds, 1)


def leaderboard(bench: Bench) -> Iterator[Figure]:
    store = _contest(bench, "standings", 100_000)
    board, show = bench.in_turns(
        lambda: bench.run(bench.tfp_cas, "leaderboard", _SLUG, "--store", store),
        lambda: bench.run(bench.tfp_cas, "show", _SLUG, "--store", store),
    )
    yield within("`leaderboard`, 100,000 Submissions by 1,000 users", board.seconds, "`show`", show.seconds, 3)

"""How time grows with the input: each command by each way in, and Campaigns of unusual shapes."""

import json
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import inputs
from bench import PROGRAMS, Bench, duration
from programs.page_cache import warmed

from rows.postgres import databases

# The largest is past the size that is held in memory. It is timed once, in Python.
SMALL, MEDIUM, LARGE = 500, 5000, 50_000
SHAPES = {
    "Problems, each with its own Skill and Contract": (inputs.own_mechanisms, 200),
    "files in one Skill": (inputs.large_skill, 200),
    "statements of 10,000 CJK characters": (inputs.long_cjk, 100),
    "sealed Problems": (inputs.sealed, 200),
    "linked Problems": (inputs.linked, 200),
}
# Shapes that take many drafts to make, each with its name in life.py.
_HISTORIES = {"revisions of one slug": ("revisions", 50), "Campaigns": ("campaigns", 30)}
_WAYS = {"cli": "CLI", "api": "Python", "mcp": "MCP", "pages": "page"}
_LIFE = ("draft", "diff", "export", "blame", "search", "clone", "fsck")
COMMANDS_HEADER = ("command", *_WAYS.values(), "worst growth")
SHAPES_HEADER = ("shape", *_LIFE, "worst growth")

NewStore = Callable[[], object]


def commands(bench: Bench) -> Iterator[list[str]]:
    return _commands(bench, partial(bench.settled, "store"))


def commands_on_postgres(bench: Bench) -> Iterator[list[str]]:
    with databases() as new_database:
        yield from _commands(bench, new_database)


def shapes(bench: Bench) -> Iterator[list[str]]:
    return _shapes(bench, partial(bench.settled, "store"))


def shapes_on_postgres(bench: Bench) -> Iterator[list[str]]:
    with databases() as new_database:
        yield from _shapes(bench, new_database)


def _commands(bench: Bench, new_store: NewStore) -> Iterator[list[str]]:
    # Start-up evens out the times of the CLI, so it needs no second round.
    ways = ["cli", *["api", "mcp"] * bench.rounds]
    sizes = [_tours(bench, new_store, size, ways) for size in (SMALL, MEDIUM)]
    sizes.append(_tours(bench, new_store, LARGE, ["api"]))
    for name in sizes[0]["cli"]:
        yield _row(name, [[each[way][name] for each in sizes if name in each.get(way, ())] for way in _WAYS])


def _tours(bench: Bench, new_store: NewStore, size: int, ways: list[str]) -> dict[str, dict[str, float]]:
    """Each command's median seconds, by each way in."""
    package, contest = inputs.written(bench, inputs.plain, size), inputs.written(bench, inputs.contest, 1)
    skill, tours = inputs.root_skill(package), defaultdict(list)
    original = skill.read_bytes()
    # This setting puts every file in a pack, as a clone has them.
    bench.git_commit(warmed(package), "-c", "core.bigFileThreshold=1")
    with inputs.edited(skill):
        bench.git(package, "commit", "-qam", "Edit the Skill")
    for way in ways:
        arguments = (way, new_store(), warmed(package), bench.scaled(size), bench.folder / "git", contest)
        try:
            for timed, seconds in _in_empty_folder(bench, "tour.py", *arguments).items():
                tours[timed].append(seconds)
        finally:
            skill.write_bytes(original)
    return {way: _medians(rounds) for way, rounds in tours.items()}


def _shapes(bench: Bench, new_store: NewStore) -> Iterator[list[str]]:
    def compared(name: str, count: int, source: Callable[[int], tuple[object, ...]]) -> list[str]:
        small, large = (_medians([life(*source(size)) for _ in range(bench.rounds)]) for size in (count, count * 10))
        return _row(f"{count:,} / {count * 10:,} {name}", [[small[each], large[each]] for each in _LIFE])

    def life(*source: object) -> Any:
        return _in_empty_folder(bench, "life.py", new_store(), *source)

    def folder(shape: Callable[[int], inputs.Files], size: int) -> tuple[str, Path]:
        return "folder", warmed(inputs.written(bench, shape, size))

    def history(kind: str, size: int) -> tuple[str, int]:
        return kind, bench.scaled(size)

    for name, (shape, count) in SHAPES.items():
        yield compared(name, count, partial(folder, shape))
    for name, (kind, count) in _HISTORIES.items():
        yield compared(name, count, partial(history, kind))


def _in_empty_folder(bench: Bench, program: str, *arguments: object) -> Any:
    """Run a program that prints JSON."""
    (folder := bench.settled("empty")).mkdir()
    return json.loads(bench.run(bench.python, PROGRAMS / program, *arguments, cwd=folder).output)


def _medians(rounds: list[dict[str, float]]) -> dict[str, float]:
    return {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}


def _row(name: str, cells: list[list[float]]) -> list[str]:
    """Each cell has the seconds at each size that was timed, from the smallest."""
    growth = max(large / small for cell in cells for small, large in pairwise(cell))
    texts = (" / ".join(map(duration, cell)) for cell in cells)
    return [name, *texts, f"{growth:.1f}x" if growth <= 12 else f"**{growth:.1f}x**"]

"""How time grows with the input: each command by each way in, and Campaigns of unusual shapes."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import inputs
from bench import PROGRAMS, Bench, duration

from rows.postgres import databases

# The smaller size. The larger is always ten times as much.
PROBLEMS = 500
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
    small, large = (_tours(bench, new_store, size) for size in (PROBLEMS, PROBLEMS * 10))
    for name in small["cli"]:
        yield _row(name, [(small[way][name], large[way][name]) if name in small[way] else None for way in _WAYS])


def _tours(bench: Bench, new_store: NewStore, size: int) -> dict[str, dict[str, float]]:
    """Each command's seconds, by each way in."""
    package, contest = inputs.written(bench, inputs.plain, size), inputs.written(bench, inputs.contest, 1)
    skill, seconds = inputs.root_skill(package), {}
    original = skill.read_bytes()
    bench.git_commit(package)
    with inputs.edited(skill):
        bench.git(package, "commit", "-qam", "Edit the Skill")
    for way in ("cli", "api", "mcp"):
        arguments = (way, new_store(), package, bench.scaled(size), bench.folder / "git", contest)
        try:
            seconds |= _in_empty_folder(bench, "tour.py", *arguments)
        finally:
            skill.write_bytes(original)
    return seconds


def _shapes(bench: Bench, new_store: NewStore) -> Iterator[list[str]]:
    def compared(name: str, count: int, source: Callable[[int], tuple[object, ...]]) -> list[str]:
        small, large = (_in_empty_folder(bench, "life.py", new_store(), *source(size)) for size in (count, count * 10))
        return _row(f"{count:,} / {count * 10:,} {name}", [(small[each], large[each]) for each in _LIFE])

    def folder(shape: Callable[[int], inputs.Files], size: int) -> tuple[str, Path]:
        return "folder", inputs.warmed(inputs.written(bench, shape, size))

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


def _row(name: str, pairs: list[tuple[float, float] | None]) -> list[str]:
    growth = max(large / small for small, large in filter(None, pairs))
    cells = (" / ".join(map(duration, pair or ())) for pair in pairs)
    return [name, *cells, f"{growth:.1f}x" if growth <= 12 else f"**{growth:.1f}x**"]

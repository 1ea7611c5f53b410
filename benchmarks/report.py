"""Write results into the manual's pages on performance, and draw their chart."""

import os
import platform
import re
import sqlite3
from collections.abc import Sequence
from html import escape
from pathlib import Path

from bench import REPOSITORY, Figure
from races import RACES
from results import Results
from rows.growth import COMMANDS_HEADER, SHAPES_HEADER

PAGES = (REPOSITORY / "docs/performance.md", REPOSITORY / "docs/performance-growth.md")
CHART = REPOSITORY / "docs/images/performance.svg"
_ROW_HEIGHT, _LABEL_WIDTH, _UNIT_WIDTH = 26, 440, 45
_FIGURES_HEADER = ("work", "tfp-cas; what it is compared with", "rounds", "result", "target", "met")
_HEADERS = {
    "commands": COMMANDS_HEADER,
    "commands on PostgreSQL": COMMANDS_HEADER,
    "shapes": SHAPES_HEADER,
    "shapes on PostgreSQL": SHAPES_HEADER,
    "crowd": ("call", "percentiles of its time", "rounds", "rate"),
}


def row_of(figure: Figure, rounds: int) -> list[str]:
    value = f"{figure.value:.0f}" if figure.unit == " MB" else f"{figure.value:.2f}"
    target = "" if figure.bound is None else f"{'at least' if figure.at_least else 'at most'} {figure.bound:g}"
    met = {None: "", True: "yes", False: "**no**"}[figure.met]
    return [figure.work, figure.measured, str(rounds), value + figure.unit, target, met]


def machine() -> str:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    system = f"{platform.system()}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    return f"Measured on {os.cpu_count()} cores ({cpu[1] if cpu else platform.machine()}), {system}."


def write_page(results: Results) -> None:
    """Every table is replaced. A race that has no whole result is named under its table."""
    saved = {race: result for race in RACES if (result := results.load(race.name))}
    _fill("machine", " ".join(sorted({each.machine for each in saved.values()})))
    for table in dict.fromkeys(race.table for race in RACES):
        header, races = _HEADERS.get(table, _FIGURES_HEADER), [race for race in RACES if race.table == table]
        rows = [
            row_of(row, saved[race].rounds)[: len(header)] if isinstance(row, Figure) else row
            for race in races
            if race in saved
            for row in saved[race].rows
        ]
        lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)] if rows else []
        unfinished = (race for race in races if (saved[race].failure if race in saved else not race.only_if_named))
        if missing := [f"`{race.name}`" for race in unfinished]:
            lines += ["", f"Not run, or not to the end: {', '.join(missing)}."]
        _fill(table, "\n".join(lines).strip())
    draw([row for result in saved.values() for row in result.rows if isinstance(row, Figure)])


def _fill(section: str, text: str) -> None:
    start, end = f"<!-- {section} -->\n", f"<!-- end of {section} -->\n"
    [file] = (each for each in PAGES if start in each.read_text())
    page = file.read_text()
    file.write_text(f"{page[: page.index(start)]}{start}{text}\n\n{page[page.index(end) :]}")


def draw(figures: Sequence[Figure]) -> None:
    """A bar for each race against a peer: how many times as fast tfp-cas is."""
    races = [each for each in figures if each.at_least]
    longest = max((each.value for each in races), default=1)
    width, height = _LABEL_WIDTH + int(longest * _UNIT_WIDTH) + 60, (len(races) + 2) * _ROW_HEIGHT
    shapes = [f'<rect width="{width}" height="{height}" fill="#fff"/>']
    for number, race in enumerate(races):
        peer = race.measured.partition("; ")[2].rsplit(" ", 2)[0]
        label, top, length = (
            f"{race.work} / {peer}".replace("`", ""),
            (number + 0.5) * _ROW_HEIGHT,
            race.value * _UNIT_WIDTH,
        )
        shapes += [
            f'<text x="{_LABEL_WIDTH - 8}" y="{top + 14}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{_LABEL_WIDTH}" y="{top}" width="{length:.0f}" height="18" fill="#2f6f9f"/>',
            f'<text x="{_LABEL_WIDTH + length + 6:.0f}" y="{top + 14}">{race.value:.1f}x</text>',
        ]
    even = _LABEL_WIDTH + _UNIT_WIDTH
    shapes += [
        f'<path d="M{even} 6V{height - 30}" stroke="#222" stroke-dasharray="3"/>',
        f'<text x="{even}" y="{height - 14}" text-anchor="middle">as fast as the peer</text>',
    ]
    size = f'width="{width}" height="{height}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    CHART.write_text("\n".join([opening, *shapes, "</svg>\n"]))

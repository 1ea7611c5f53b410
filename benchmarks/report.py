"""Write results into docs/performance.md, and draw their chart."""

import os
import platform
import re
import sqlite3
from collections.abc import Sequence
from html import escape
from pathlib import Path

from bench import REPOSITORY, Figure

PAGE = REPOSITORY / "docs/performance.md"
CHART = REPOSITORY / "docs/images/performance.svg"
_ROW_HEIGHT, _LABEL_WIDTH, _UNIT_WIDTH = 26, 440, 45


def row_of(figure: Figure) -> list[str]:
    value = f"{figure.value:.0f}" if figure.unit == " MB" else f"{figure.value:.2f}"
    target = "" if figure.bound is None else f"{'at least' if figure.at_least else 'at most'} {figure.bound:g}"
    met = {None: "", True: "yes", False: "**no**"}[figure.met]
    return [figure.work, figure.measured, value + figure.unit, target, met]


def machine() -> str:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    system = f"{platform.system()}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    return f"Measured on {os.cpu_count()} cores ({cpu[1] if cpu else platform.machine()}), {system}."


def record(section: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    text = "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))
    start, end = f"<!-- {section} -->\n", f"<!-- end of {section} -->\n"
    before, _, rest = PAGE.read_text().partition(start)
    PAGE.write_text(f"{before}{start}{machine()}\n\n{text}\n{end}{rest.partition(end)[2]}")


def draw(figures: Sequence[Figure]) -> None:
    """A bar for each race against a peer: how many times as fast tfp-cas is."""
    races = [each for each in figures if each.at_least]
    longest = max(each.value for each in races)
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

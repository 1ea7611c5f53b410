"""Write lines for people. Whatever users' text holds, it cannot move the cursor or change the colour."""

import os
import shutil
import sys
from collections.abc import Sequence
from typing import IO, Literal, NamedTuple, TextIO

import typer

from ..server.diff_page.escaping import escaped

Tone = Literal["added", "removed", "changed", "faint", "strong", "marked_added", "marked_removed"]

_STYLES = {
    "added": typer.style("", fg="green", reset=False),
    "removed": typer.style("", fg="red", reset=False),
    "changed": typer.style("", fg="yellow", reset=False),
    "faint": typer.style("", dim=True, reset=False),
    "strong": typer.style("", bold=True, reset=False),
    "marked_added": typer.style("", fg="green", reverse=True, reset=False),
    "marked_removed": typer.style("", fg="red", reverse=True, reset=False),
}
_RESET = typer.style("")


class Toned(NamedTuple):
    text: str
    tone: Tone


def has_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (stream.isatty() and os.environ.get("TERM") != "dumb")


def say(*parts: str | Toned, stream: TextIO | None = None) -> None:
    """Write one line."""
    stream = stream or sys.stdout
    line = []
    for part in parts:
        if isinstance(part, str):
            line.append(escaped(part))
        elif has_colour(stream):
            line += (_STYLES[part.tone], escaped(part.text), _RESET)
        else:
            line.append(escaped(part.text))
    encoding = stream.encoding or "utf-8"
    stream.write("".join(line).encode(encoding, "backslashreplace").decode(encoding) + "\n")


def tell(*parts: str | Toned) -> None:
    """Write one line that is about the run, and no part of its result."""
    say(*parts, stream=sys.stderr)


def say_store(store: str | None, *, aside: bool = False) -> None:
    """A report's last line. It goes `aside`, to stderr, where stdout is a list or a value that scripts read."""
    if store:
        say(Toned(f"Store: {store}", "faint"), stream=sys.stderr if aside else None)


def say_text(text: str, indent: str = "") -> None:
    for line in text.rstrip("\n").split("\n"):
        say(indent + line if line else "")


def write_file(stream: IO[bytes]) -> None:
    """Copy a user's file to stdout: exactly to a pipe or a file, and as escaped text to a terminal."""
    if sys.stdout.isatty():
        for line in stream:
            say_text(line.decode(errors="backslashreplace"))
    else:
        shutil.copyfileobj(stream, sys.stdout.buffer)


def say_fields(fields: dict[str, object]) -> None:
    shown = {name: value for name, value in fields.items() if value is not None}
    width = max(map(len, shown), default=0)
    for name, value in shown.items():
        say(Toned(name.ljust(width), "faint"), f"  {value}")


def some_of(names: Sequence[str], most: int = 10) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - most:,} more, which --json lists" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def readable_size(size: int) -> str:
    for unit, shift in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if size >> shift:
            return f"{size / (1 << shift):,.1f} {unit}"
    return f"{size} B"

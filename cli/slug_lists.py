"""Many slugs, given as arguments or on stdin."""

import sys
from typing import Annotated

import typer

from .completion import complete_slug

Slugs = Annotated[
    list[str], typer.Argument(metavar="SLUG...", help="A - reads slugs from stdin.", autocompletion=complete_slug)
]


def with_stdin(slugs: list[str]) -> list[str]:
    """Each `-` gives way to the words on stdin."""
    return [slug for each in slugs for slug in (_words_on_stdin() if each == "-" else [each])]


def _words_on_stdin() -> list[str]:
    return sys.stdin.buffer.read().decode("utf-8-sig", "backslashreplace").split()

"""Errors and notes about a package, in the spec's shape."""

from collections.abc import Iterable

from msgspec import Struct


class Finding(Struct, gc=False):
    """`file` is relative to the package, and `path` is a JSON pointer into it."""

    file: str
    path: str
    code: str
    message: str


def pointer(*steps: str | int) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def quoted(value: object) -> str:
    """A user's value, short enough for a message and safe to encode."""
    text = repr(value[:200] if isinstance(value, str) else value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    from difflib import get_close_matches

    names = sorted(known)
    by_lower_case = {name.lower(): name for name in names}
    if nearest := get_close_matches(typed[:200].lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    return f"Use one of: {', '.join(names[:12])}{', ...' if names[12:] else '.'}" if names else "None is declared."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

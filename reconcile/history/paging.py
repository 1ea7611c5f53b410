"""Cut a stream of results at a limit."""

from collections.abc import Iterator
from itertools import islice
from typing import TypeVar

from ...cas.errors import usage_error

T = TypeVar("T")


def first_of(stream: Iterator[T], limit: int | None) -> tuple[list[T], bool]:
    """At most `limit` items, and whether there are more. None is no limit."""
    if limit is not None and limit < 1:
        raise usage_error("A limit must be at least 1.")
    # islice takes no number past the machine's word.
    return list(islice(stream, limit and min(limit, 2**31))), next(stream, None) is not None

"""Show one part of a list that a report holds whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from .visit import Visit

T = TypeVar("T")


@dataclass
class Part(Generic[T]):
    """`earlier` and `later` are the addresses of the parts beside it."""

    items: Sequence[T]
    earlier: str | None
    later: str | None


def part_of(visit: Visit, items: Sequence[T], parameter: str = "page", length: int = 50) -> Part[T]:
    """`parameter` is where the page's address gives the part's number, from 1."""
    number = min(visit.number(parameter) or 1, max(1, -(-len(items) // length)))
    earlier = visit.address(**{parameter: number - 1}) if number > 1 else None
    later = visit.address(**{parameter: number + 1}) if len(items) > number * length else None
    return Part(items[(number - 1) * length : number * length], earlier, later)

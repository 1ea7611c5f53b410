"""Where the chart of a record puts its marks. The template draws them as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...reconcile import Record, parse_time

# Percentages of the chart's size, so that it stretches to any width while its text does not.
_LEFT, _RIGHT, _TOP, _BOTTOM = 2.0, 98.0, 14.0, 92.0
_MOST_MARKS = 200


@dataclass
class Mark:
    """The record stood from `x` to `until`."""

    record: Record
    x: float
    y: float
    until: float


@dataclass
class Chart:
    marks: list[Mark]
    baseline_y: float | None


def chart_of(records: Sequence[Record], baseline: float | None) -> Chart | None:
    """The latest records, which are given oldest first. None unless one has a score."""
    scored = [(each, each.score) for each in records[-_MOST_MARKS:] if each.score is not None]
    if not scored:
        return None
    scores = [score for _, score in scored]
    heights = _spread(scores if baseline is None else [*scores, baseline], _BOTTOM, _TOP)
    times = [parse_time(each.created_at).timestamp() for each, _ in scored]
    # Records that were all set in one second are spaced evenly.
    places = _spread(times if len(set(times)) > 1 else list(range(len(times))), _LEFT, _RIGHT - 8)
    ends = [*places[1:], _RIGHT]
    marks = [Mark(record, x, y, until) for (record, _), x, y, until in zip(scored, places, heights, ends, strict=False)]
    return Chart(marks, None if baseline is None else heights[-1])


def _spread(values: Sequence[float], start: float, end: float) -> list[float]:
    # Halved, so that the difference of two huge scores stays finite.
    low, span = min(values) / 2, max(values) / 2 - min(values) / 2
    return [round(start + (end - start) * ((each / 2 - low) / span if span else 0.5), 2) for each in values]

"""Merge the same edit to several Problems into one cause."""

from collections.abc import Iterable

from msgspec.structs import replace

from .report import Cause, Delta
from .words import common_line


def merge_causes(of_each_shard: Iterable[Iterable[Cause]]) -> list[Cause]:
    """The causes of a whole package, from those of its shards in slug order."""
    merged: dict[str, Cause] = {}
    for causes in of_each_shard:
        for cause in causes:
            first = merged.get(cause.id)
            merged[cause.id] = joined(first, cause, first.count + cause.count) if first else cause
    return sorted(merged.values(), key=lambda cause: cause.rank)


def joined(first: Cause, other: Cause, count: int) -> Cause:
    """One cause for the same edit in two places. It quotes only the text that both have."""
    same_file = first.file == other.file
    return replace(
        first,
        count=count,
        file=first.file if same_file else first.file_pattern,
        example=first.example or (None if same_file and first.before == other.before else first.file),
        through=max(first.through, other.through, key=len),
        delta=first.delta if first.delta.lines == other.delta.lines else _common_delta(first.delta, other.delta),
    )


def _common_delta(first: Delta, other: Delta) -> Delta:
    context = {line.text for line in other.lines if line.op == " "}
    changed = (line for line in other.lines if line.op != " ")
    kept = (line for line in first.lines if line.op != " " or line.text in context)
    return replace(first, lines=[line if line.op == " " else common_line(line, next(changed)) for line in kept])

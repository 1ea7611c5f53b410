"""Join the causes that a package's shards each gave."""

from collections.abc import Iterable

from msgspec.structs import replace

from .edits import in_any_folder
from .report import Cause


def merge_causes(of_each_shard: Iterable[Iterable[Cause]]) -> list[Cause]:
    """The shards must come in slug order."""
    merged: dict[str, Cause] = {}
    for causes in of_each_shard:
        for cause in causes:
            first = merged.get(cause.id)
            merged[cause.id] = joined(first, cause, first.count + cause.count) if first else cause
    return sorted(merged.values(), key=lambda cause: cause.rank)


def joined(first: Cause, other: Cause, count: int) -> Cause:
    """Two sightings of one edit, as one cause that shows the first."""
    same_file = first.file == other.file
    return replace(
        first,
        count=count,
        file=first.file if same_file else in_any_folder(first.file),
        example=first.example or (None if same_file and first.before == other.before else first.file),
        through=max(first.through, other.through, key=len),
    )

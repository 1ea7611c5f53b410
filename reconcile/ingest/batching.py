"""Group records, or anything else that has a size, so that no group takes much memory."""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar


class _HasSize(Protocol):
    @property
    def size(self) -> int: ...


T = TypeVar("T", bound=_HasSize)


def in_batches(records: Iterable[T], most_records: int, most_bytes: int) -> Iterator[list[T]]:
    batch: list[T] = []
    size = 0
    for record in records:
        batch.append(record)
        size += record.size
        if len(batch) == most_records or size >= most_bytes:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch

"""Rejected records. They commit as refs, and the rejects file is a copy of those for people to read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import IO

import msgspec
from blake3 import blake3

from ...cas import durable
from ...cas.operations import Operation
from ...cas.refs import Swap
from ...cas.store import Store
from ..model.ingest_records import Reject
from ..state import kinds
from ..state.tables import Tables
from .position import Position

_FOLDER = "rejects"
_READ_TOGETHER = 200
_WITHHELD = "Details are withheld, as they may quote sealed data."


class Rejects:
    def __init__(self, store: Store, cursor_key: str, *, withhold: bool = False) -> None:
        """`withhold` says that the records may hold sealed data, so that not even an older reject may quote one."""
        self._store, self._refs, self._withhold = store, kinds.REJECT.refs(store), withhold
        self.file = store.folder / _FOLDER / rejects_file_name(cursor_key)
        # The file's size as this run last left it.
        self._size: int | None = None

    def add(self, operation: Operation, position: Position, new: Sequence[Reject]) -> None:
        """Save the latest of the position's rejects."""
        names = _names(position.began, range(position.rejected - len(new), position.rejected))
        # There are some only if the cursor was set back by hand.
        old = self._refs.get_many(names)
        self._refs.swap(operation, [Swap(name, old.get(name), each) for name, each in zip(names, new, strict=True)])

    def update_file(self, position: Position, new: Sequence[Reject] = ()) -> None:
        """Under the writers' lock, and before the commit, so that the cursor passes no reject that the file lacks.

        If the commit then fails, the file is ahead of the refs until the next run, which starts by rewriting it.
        """
        if not position.rejected:
            self.file.unlink(missing_ok=True)
        elif not self.file.exists() or self.file.stat().st_size != self._size:
            self.file.parent.mkdir(exist_ok=True)
            with durable.replacing(self.file, self._store.scratch) as stream:
                self._write(stream, self.saved(position))
            durable.sync_path(self.file.parent)
        elif new:
            with self.file.open("ab") as stream:
                self._write(stream, new)
                stream.flush()
                durable.sync_file(stream.fileno())

    def saved(self, position: Position, first: int = 0) -> Iterator[Reject]:
        numbers = iter(range(first, position.rejected))
        while found := self._refs.get_many(_names(position.began, islice(numbers, _READ_TOGETHER))):
            for _, ref in sorted(found.items()):
                reject = ref.value
                is_withheld = self._withhold and reject.text is not None
                yield Reject(reject.line, reject.code, _WITHHELD) if is_withheld else reject

    def _write(self, stream: IO[bytes], rejects: Iterable[Reject]) -> None:
        stream.writelines(msgspec.json.encode(each) + b"\n" for each in rejects)
        self._size = stream.tell()


def rejects_file_name(cursor_key: str) -> str:
    readable = re.sub("[^A-Za-z0-9]+", "-", cursor_key)[:80].strip("-")
    return f"{readable}-{blake3(cursor_key.encode()).hexdigest(8)}.jsonl"


def restore_rejects_files(store: Store) -> None:
    """Write every ingest's rejects file afresh, as a new copy of a store needs."""
    with store.locked():
        # The templates are not at hand, and an older reject may quote a sealed record. The next ingest can tell.
        withhold = next(iter(Tables(store).sealed.scan()), None) is not None
        for cursor in Tables(store).cursors.scan():
            with suppress(msgspec.DecodeError):  # A generator's cursor.
                Rejects(store, cursor.name, withhold=withhold).update_file(
                    msgspec.json.decode(cursor.value, type=Position)
                )


def _names(began: int, numbers: Iterable[int]) -> list[str]:
    return [f"{began}/{number:012}" for number in numbers]

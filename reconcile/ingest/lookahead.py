"""For `--on-repeat last`: find the records that a later one replaces, without holding every slug in memory."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from struct import Struct
from tempfile import TemporaryFile

from blake3 import blake3

from .records import Record

_ENTRY = Struct("16sQ")
_PARTS = 64


def superseded_flags(records: Iterable[Record]) -> bytearray:
    """A flag for each record, set if a later one that compiles has the same slug."""
    flags = bytearray()
    with ExitStack() as stack:
        parts = [stack.enter_context(TemporaryFile()) for _ in range(_PARTS)]
        for index, record in enumerate(records):
            flags.append(record.fault is None)
            if record.fault is None:
                key = blake3(record.problem.slug.encode()).digest(16)
                parts[key[0] % _PARTS].write(_ENTRY.pack(key, index))
        for part in parts:
            part.seek(0)
            for last in dict(_ENTRY.iter_unpack(part.read())).values():
                flags[last] = False
    return flags


def marked(records: Iterable[Record], flags: bytearray) -> Iterator[Record]:
    for index, record in enumerate(records):
        # The file may have grown since it was read ahead.
        if index < len(flags) and flags[index] and record.fault is None:
            record.action = "superseded"
        yield record

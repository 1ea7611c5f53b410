"""A list that moves to disk when it outgrows memory."""

import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from threading import Lock
from typing import IO, Any, Self, TypeVar, overload

import msgspec

from ...cas.errors import TfpCasError

# A Campaign of 10,000 usual Problems fits, with the bytes of their files.
MEMORY_MAX_BYTES = 80 << 20
# A place in the file is one number: the offset, and below it the size.
_SIZE_BITS = 40
# Holds many records, since most are read in the order in which they were written.
_BUFFER_BYTES = 64 << 10

T = TypeVar("T")


class SpoolFile:
    """Records in a temporary file that has no name, so that nothing is left behind however the process ends."""

    def __init__(self, record_type: Any, codec: Any = msgspec.msgpack) -> None:
        from tempfile import TemporaryFile

        self._encode, self._decode = codec.Encoder().encode, codec.Decoder(record_type).decode
        try:
            self._file = TemporaryFile(buffering=_BUFFER_BYTES)  # noqa: SIM115
        except OSError as error:
            raise _no_room(error) from error
        # It is closed when the last list or step that reads it is gone.
        weakref.finalize(self, _discard, self._file)
        self._lock, self._size, self._is_at_end = Lock(), 0, True
        self._last: tuple[int, Any] = (-1, None)

    def write(self, record: object) -> int:
        """Returns the place to read it from."""
        encoded = self._encode(record)
        with self._lock:
            try:
                if not self._is_at_end:
                    self._file.seek(self._size)
                self._file.write(encoded)
            except OSError as error:
                raise _no_room(error) from error
            offset, self._size, self._is_at_end = self._size, self._size + len(encoded), True
        return offset << _SIZE_BITS | len(encoded)

    def read(self, place: int) -> Any:
        last_place, record = self._last
        if place != last_place:
            offset, size = divmod(place, 1 << _SIZE_BITS)
            with self._lock:
                self._is_at_end = False
                try:
                    self._file.seek(offset)
                    encoded = self._file.read(size)
                except OSError as error:
                    raise _no_room(error) from error
            record = self._decode(encoded)
            self._last = place, record
        return record


def _no_room(error: OSError) -> TfpCasError:
    cause = f"A package this large needs a temporary file, which could not be written ({error.strerror})."
    return TfpCasError("io_error", f"{cause} Set TMPDIR to a folder with more room.")


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):
        file.close()


class Spool(Sequence[T]):
    """A list of records. Once they pass MEMORY_MAX_BYTES they all move to a file, and each is read when it is used.

    So a change to a record lasts only if the record is assigned back. `weigh` estimates the memory that one takes.
    """

    def __init__(self, record_type: Any, weigh: Callable[[T], int]) -> None:
        self._type, self._weigh, self._weight = record_type, weigh, 0
        self._file: SpoolFile | None = None
        # The records or, once there is a file, their places in it.
        self._entries: list[Any] = []

    @property
    def is_on_disk(self) -> bool:
        return self._file is not None

    def append(self, record: T) -> None:
        if self._file:
            self._entries.append(self._file.write(record))
            return
        self._entries.append(record)
        self._weight += self._weigh(record)
        if self._weight > MEMORY_MAX_BYTES:
            self._file = SpoolFile(self._type)
            self._entries = list(map(self._file.write, self._entries))

    def pick(self, indexes: Iterable[int]) -> "Spool[T]":
        """A list of the records at these indexes, in that order. It reads none of them."""
        picked: Spool[T] = Spool(self._type, self._weigh)
        picked._file, picked._entries = self._file, [self._entries[index] for index in indexes]
        return picked

    def copy(self) -> Self:
        other = copy(self)
        other._entries = self._entries.copy()
        return other

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[T]:
        return map(self._file.read, self._entries) if self._file else iter(self._entries)

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> list[T]: ...

    def __getitem__(self, index: int | slice) -> Any:
        found = self._entries[index]
        if not self._file:
            return found
        return list(map(self._file.read, found)) if isinstance(found, list) else self._file.read(found)

    def __setitem__(self, index: int, record: T) -> None:
        self._entries[index] = self._file.write(record) if self._file else record

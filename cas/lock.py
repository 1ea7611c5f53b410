"""A first-come, first-served lock between writers.

Each writer holds an operating-system lock on a numbered ticket file, and goes ahead once no lower ticket is held.
A writer that dies loses its lock, so nothing is ever left to clean up by hand.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from . import durable
from .errors import TfpCasError

DEFAULT_PATIENCE_SECONDS = 600.0
# SQLite holds its timeout as 32 bits of milliseconds, and past them does not wait at all.
_LONGEST_PATIENCE_SECONDS = 2_000_000.0
_GATE = "gate"

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

    def _release(descriptor: int) -> None:
        with suppress(OSError):
            msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
        os.close(descriptor)
else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _release(descriptor: int) -> None:
        # Closing is not enough: a process forked meanwhile would keep the lock for as long as it lived.
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


def patience() -> float:
    """How long to wait for one other process before giving up with `store_busy`."""
    setting = os.environ.get("TFP_CAS_LOCK_TIMEOUT") or DEFAULT_PATIENCE_SECONDS
    with suppress(ValueError):
        if (seconds := float(setting)) >= 0:
            return min(seconds, _LONGEST_PATIENCE_SECONDS)
    raise TfpCasError("usage", f"TFP_CAS_LOCK_TIMEOUT is {setting!r}. Set it to a number of seconds.")


class FolderLock:
    """The writers' lock of a store in a folder."""

    def __init__(self, queue: Path) -> None:
        self._queue = queue

    @contextmanager
    def turn(self) -> Iterator[None]:
        with writer_lock(self._queue):
            # A writer may have died between its commit and this sync. A power cut would undo what we now build on.
            durable.sync_folder(self._queue.parent)
            yield

    def confirm_turn(self) -> None:
        """A process keeps its lock on a file for as long as it lives."""


@contextmanager
def writer_lock(queue: Path) -> Iterator[None]:
    queue.mkdir(exist_ok=True)
    with _opened(queue / _GATE) as gate:
        _wait(lambda: _try_lock(gate), queue)
        ahead = sorted(int(name) for name in os.listdir(queue) if name.isdecimal())
        ticket = queue / str(ahead[-1] + 1 if ahead else 0)
        descriptor = os.open(ticket, os.O_RDWR | os.O_CREAT, 0o600)
        _lock(descriptor)
    try:
        for number in ahead:
            _outwait(queue / str(number))
        yield
    finally:
        # Removed while still held, so that nobody else removes a later ticket of the same number.
        with suppress(OSError):
            ticket.unlink()
        _release(descriptor)


def _outwait(ticket: Path) -> None:
    # While our own ticket exists no lower number is given out, so this name is safe to remove.
    with _opened(ticket) as descriptor:
        _wait(lambda: _try_lock(descriptor), ticket.parent)
    with suppress(OSError):
        ticket.unlink()


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        yield descriptor
    finally:
        _release(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        _lock(descriptor)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _wait(is_free: Callable[[], bool], queue: Path) -> None:
    started = time.monotonic()
    while not is_free():
        waited = time.monotonic() - started
        if waited > patience():
            raise TfpCasError(
                "store_busy",
                f"Another process has been writing to {queue.parent} for {waited:.0f} s. "
                "Wait for it, stop it, or raise TFP_CAS_LOCK_TIMEOUT.",
            )
        time.sleep(min(0.0005 + waited / 20, 0.02))

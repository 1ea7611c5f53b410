"""Spread slow work over the cores, with the same result as on one.

This forks its own workers. `ProcessPoolExecutor` made the cached compile of 10,000 unchanged Problems about a fifth
slower on two cores, and that compile is most of a `diff` that has to keep up with `git status`.
"""

import os
import select
import signal
import struct
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from typing import Any, NoReturn, TypeVar

import msgspec

# Long enough to time, and to be worth a trip between processes.
_SLICE_SECONDS = 0.004
# Forking costs a few milliseconds, so it takes this many slices to pay for a worker.
_SLICES_A_WORKER = 4
_MOST_WORKERS = 8
# Their numbers must all fit in the smallest pipe.
_MOST_SLICES = 2000
# Room for a worker to run a slice ahead of its reader.
_PIPE_BYTES = 1 << 20
_NUMBER = struct.Struct("H")
_FRAME = struct.Struct("QQ")

Item = TypeVar("Item")
Result = TypeVar("Result")


def spread(
    work: Callable[[Sequence[Item]], list[Result]],
    items: Sequence[Item],
    list_type: Any,
    progress: Callable[[int], None],
    meanwhile: Callable[[], None] = lambda: None,
) -> list[Result]:
    """`work` on slices of `items`, joined in order. It must have no effects, and return a `list_type`.

    `meanwhile` is other work that this process must do. It is done once the workers have begun.
    """
    results: list[Result] = []
    size = 1
    while len(results) < len(items):
        started = time.perf_counter()
        results += work(items[len(results) : len(results) + size])
        if time.perf_counter() - started < _SLICE_SECONDS:
            size *= 2
        # The very first may be slow for no more than an import.
        elif len(results) > 1:
            break
    size = max(size, len(items) // _MOST_SLICES + 1)
    slices = [items[start : start + size] for start in range(len(results), len(items), size)]
    done: dict[int, list[Result]] = {}
    workers = min(_cores(), len(slices) // _SLICES_A_WORKER) - 1
    if workers > 0:
        for number, result in _share(lambda number: work(slices[number]), len(slices), workers, list_type, meanwhile):
            done[number] = result
            progress(len(done) * len(items) // len(slices))
    else:
        meanwhile()
    for number, part in enumerate(slices):
        # Doing a failed worker's slice here raises its error, if it was more than bad luck.
        if number not in done:
            done[number] = work(part)
            progress(len(done) * len(items) // len(slices))
        results += done[number]
    return results


def _cores() -> int:
    # Elsewhere, or beside other threads (a C library's too), a forked child cannot safely go on running Python.
    with suppress(OSError):
        if sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1:
            return min(len(os.sched_getaffinity(0)), _MOST_WORKERS)
    return 1


def _share(
    work: Callable[[int], Any], count: int, workers: int, list_type: Any, meanwhile: Callable[[], None]
) -> Iterator[tuple[int, Any]]:
    """Each process takes the next number from one pipe, so none is idle while work is left."""
    queue, filling = os.pipe()
    os.write(filling, b"".join(map(_NUMBER.pack, range(count))))
    os.close(filling)

    def take() -> Iterator[tuple[int, Any]]:
        while taken := os.read(queue, _NUMBER.size):
            [number] = _NUMBER.unpack(taken)
            yield number, work(number)

    with ExitStack() as stack:
        stack.callback(os.close, queue)
        others = [stack.enter_context(closing(_Worker(take, list_type))) for _ in range(workers)]
        meanwhile()
        for own in take():
            yield own
            for worker in others:
                yield from worker.results(wait=False)
        for worker in others:
            yield from worker.results(wait=True)


class _Worker:
    def __init__(self, take: Callable[[], Iterator[tuple[int, Any]]], list_type: Any) -> None:
        import fcntl

        self._decode = msgspec.msgpack.Decoder(list_type).decode
        reading, writing = os.pipe()
        self._results = open(reading, "rb")  # noqa: SIM115
        self._ready = select.poll()
        self._ready.register(reading)
        self._pid: int | None = None
        with suppress(OSError):
            fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        with suppress(OSError):
            self._pid = os.fork()
        if self._pid == 0:
            self._run(take, writing)
        os.close(writing)

    def results(self, *, wait: bool) -> Iterator[tuple[int, Any]]:
        """Those that are ready or, with `wait`, all the rest. A worker that dies simply has no more."""
        while (wait or self._ready.poll(0)) and len(header := self._results.read(_FRAME.size)) == _FRAME.size:
            number, size = _FRAME.unpack(header)
            if len(encoded := self._results.read(size)) == size:
                yield number, self._decode(encoded)

    def close(self) -> None:
        self._results.close()
        if self._pid is not None:
            # A program that ignores SIGCHLD has its children reaped for it.
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(self._pid, signal.SIGKILL)
                os.waitpid(self._pid, 0)

    def _run(self, take: Callable[[], Iterator[tuple[int, Any]]], writing: int) -> NoReturn:
        try:
            # So that a write fails, and does not wait for ever, if the parent dies.
            self._results.close()
            with open(writing, "wb") as output:
                for number, result in take():
                    encoded = msgspec.msgpack.encode(result)
                    output.writelines((_FRAME.pack(number, len(encoded)), encoded))
                    output.flush()
        finally:
            os._exit(0)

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
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from typing import Any, NoReturn, TypeVar

import msgspec

# Long enough to be worth a trip between processes.
_SLICE_SECONDS = 0.006
# The first items are done alone, in ever larger slices, until one takes long enough to be timed.
_TIMED_SECONDS = 0.001
# Forking costs a few milliseconds, so it takes this many slices to pay for a worker.
_SLICES_A_WORKER = 4
_MOST_WORKERS = 8
# Their numbers must all fit in the smallest pipe.
_MOST_SLICES = 2000
# Results wait in memory for their turn. Past this many slices, the one that they wait for is done again here.
_MOST_WAITING = 32
# Room for a worker to run a slice ahead of its reader.
_PIPE_BYTES = 1 << 20
_NUMBER = struct.Struct("H")
_FRAME = struct.Struct("QQ")

Item = TypeVar("Item")
Result = TypeVar("Result")


def spread(
    work: Callable[[Sequence[Item]], Iterable[Result]],
    items: Sequence[Item],
    result_type: Any,
    progress: Callable[[int], None] = lambda _: None,
    *,
    may_fork: bool = True,
) -> Generator[Result, None, None]:
    """The results of `work` on slices of `items`, in order. It must have no effects: a slice may be done twice."""
    start, size = 0, 1
    while start < len(items):
        started = time.perf_counter()
        yield from work(items[start : start + size])
        start, seconds = start + size, time.perf_counter() - started
        # The very first may be slow for no more than an import.
        if start > 1 and seconds > _TIMED_SECONDS:
            size = int(size * _SLICE_SECONDS / seconds)
            break
        size *= 2
    size = max(size, len(items) // _MOST_SLICES + 1)
    starts = range(start, len(items), size)

    def work_on(number: int) -> Iterable[Result]:
        return work(items[starts[number] : starts[number] + size])

    workers = min(_cores(), len(starts) // _SLICES_A_WORKER) - 1 if may_fork else 0
    done: dict[int, list[Result]] = {}
    with closing(_share(lambda number: list(work_on(number)), len(starts), workers, result_type)) as shared:
        for number, first in enumerate(starts):
            while number not in done and len(done) < _MOST_WAITING and (finished := next(shared, None)):
                if finished[0] >= number:
                    done[finished[0]] = finished[1]
            # Doing a failed worker's slice here raises its error, if it was more than bad luck.
            yield from done.pop(number) if number in done else work_on(number)
            progress(min(first + size, len(items)))


def _cores() -> int:
    # Elsewhere, or beside other threads (a C library's too), a forked child cannot safely go on running Python.
    with suppress(OSError):
        if sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1:
            return min(len(os.sched_getaffinity(0)), _MOST_WORKERS)
    return 1


def _share(
    work: Callable[[int], Any], count: int, workers: int, result_type: Any
) -> Generator[tuple[int, Any], None, None]:
    """Each process takes the next number from one pipe, so none is idle while work is left."""
    if workers < 1:
        return
    queue, filling = os.pipe()
    os.write(filling, b"".join(map(_NUMBER.pack, range(count))))
    os.close(filling)

    def take() -> Iterator[tuple[int, Any]]:
        while taken := os.read(queue, _NUMBER.size):
            [number] = _NUMBER.unpack(taken)
            yield number, work(number)

    with ExitStack() as stack:
        stack.callback(os.close, queue)
        others = [stack.enter_context(closing(_Worker(take, result_type))) for _ in range(workers)]
        for own in take():
            yield own
            for worker in others:
                yield from worker.results(wait=False)
        for worker in others:
            yield from worker.results(wait=True)


class _Worker:
    def __init__(self, take: Callable[[], Iterator[tuple[int, Any]]], result_type: Any) -> None:
        import fcntl

        self._decode = msgspec.msgpack.Decoder(list[result_type]).decode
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

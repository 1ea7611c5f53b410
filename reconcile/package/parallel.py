"""Spread slow work over the cores, with the same result as on one."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

import msgspec

# Forking costs a few milliseconds, so first time some of the work to see whether it pays.
_TRIAL_SECONDS = 0.003
_WORTH_A_WORKER_SECONDS = 0.015
_MOST_WORKERS = 8

Item = TypeVar("Item")
Result = TypeVar("Result")


def spread(
    work: Callable[[Item], Result], items: Sequence[Item], list_type: Any, progress: Callable[[int], None]
) -> list[Result]:
    """`work` on each item, in order. It must have no effects, and `list_type` must describe a list of its results."""
    results: list[Result] = []
    started = time.perf_counter()
    while len(results) < len(items) and (spent := time.perf_counter() - started) < _TRIAL_SECONDS:
        results.append(work(items[len(results)]))
    rest = items[len(results) :]
    if not rest:
        return results
    expected = spent / max(len(results), 1) * len(rest)
    count = max(1, min(_cores(), len(rest), int(expected / _WORTH_A_WORKER_SECONDS)))
    mine, *shares = (rest[len(rest) * n // count : len(rest) * (n + 1) // count] for n in range(count))
    workers: list[_Worker] = []
    try:
        workers.extend(_Worker(work, share) for share in shares)
        step, before = max(1, len(mine) // 100), len(results)
        for start in range(0, len(mine), step):
            results += map(work, mine[start : start + step])
            progress(before + (len(results) - before) * len(rest) // len(mine))
        for worker, share in zip(workers, shares, strict=True):
            encoded = worker.collect()
            # Doing a failed worker's share here raises its error, if it was more than bad luck.
            results += map(work, share) if encoded is None else msgspec.msgpack.decode(encoded, type=list_type)
    finally:
        for worker in workers:
            worker.stop()
    return results


def _cores() -> int:
    # Elsewhere, or beside other threads, a forked child cannot safely go on running Python.
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return min(len(os.sched_getaffinity(0)), _MOST_WORKERS)


class _Worker:
    def __init__(self, work: Callable[[Any], Any], share: Sequence[Any]) -> None:
        self._output = open(os.memfd_create("tfp-cas"), "w+b")  # noqa: SIM115
        self._pid: int | None = None
        try:
            self._pid = os.fork()
        except OSError:
            return
        if self._pid == 0:
            self._run(work, share)

    def collect(self) -> bytes | None:
        if self._pid is None:
            return None
        status, self._pid = os.waitpid(self._pid, 0)[1], None
        self._output.seek(0)
        return None if status else self._output.read()

    def stop(self) -> None:
        if self._pid is not None:
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
        self._output.close()

    def _run(self, work: Callable[[Any], Any], share: Sequence[Any]) -> NoReturn:
        status = 1
        try:
            self._output.write(msgspec.msgpack.encode([work(item) for item in share]))
            self._output.flush()
            status = 0
        finally:
            os._exit(status)

"""Work through a list on several threads, each of which waits on a process."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from itertools import takewhile
from threading import Event
from typing import TypeVar

WORKERS = min(os.cpu_count() or 1, 8)
_PROGRESS_SECONDS = 0.1

Item = TypeVar("Item")


def share_out(
    items: Sequence[Item],
    worker: Callable[[Iterator[Item], Event], None],
    progress: Callable[[], None],
    head_start: float = 0,
) -> None:
    """Call `worker` on each thread, with an iterator of the items that no other has taken.

    The event is set when a worker fails or the caller is interrupted, and the workers must then return soon.
    Where a worker is slow to start, the first has `head_start` seconds in which to finish alone.
    """
    if not items:
        return
    remaining, stop = iter(items), Event()
    count = min(len(items), WORKERS)

    def work() -> None:
        worker(takewhile(lambda _: not stop.is_set(), remaining), stop)

    with ThreadPoolExecutor(count) as pool:
        try:
            running = {_submit(pool, work)}
            if wait(running, head_start).not_done:
                running.update(_submit(pool, work) for _ in range(count - 1))
            while running:
                done, running = wait(running, _PROGRESS_SECONDS, FIRST_EXCEPTION)
                for each in done:
                    each.result()
                progress()
                # Python waits for a pool before it exits. Notice the exit, so that no checker holds up a server.
                _submit(pool, lambda: None)
        finally:
            stop.set()


def _submit(pool: ThreadPoolExecutor, task: Callable[[], None]) -> Future[None]:
    try:
        return pool.submit(task)
    except RuntimeError as error:
        # A pool takes no more work once Python has begun to exit.
        raise SystemExit(str(error)) from None

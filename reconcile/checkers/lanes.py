"""Work through a list on several threads, each of which waits on a process."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

_MOST_LANES = 8
_PROGRESS_SECONDS = 0.1

Item = TypeVar("Item")


def in_lanes(
    items: Sequence[Item],
    lane: Callable[[Iterator[Item], threading.Event], None],
    progress: Callable[[], None],
    head_start: float = 0,
) -> None:
    """Each `lane` draws from one iterator, and gives up once the event is set.

    Where a lane is slow to start, the first has `head_start` seconds in which to finish alone.
    """
    shared, stop, drained = iter(items), threading.Event(), threading.Event()
    failures: list[BaseException] = []

    def work(delay: float) -> None:
        try:
            if not drained.wait(delay):
                lane(shared, stop)
        except BaseException as error:
            failures.append(error)
            stop.set()
        finally:
            drained.set()

    count = min(len(items), os.cpu_count() or 1, _MOST_LANES)
    # Daemons, so that a server can exit while a checker runs. Its sandbox dies with it.
    threads = [threading.Thread(target=work, args=(head_start if n else 0,), daemon=True) for n in range(count)]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.is_alive():
                thread.join(_PROGRESS_SECONDS)
                progress()
    finally:
        stop.set()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()
    if failures:
        raise failures[0]

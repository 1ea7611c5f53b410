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

    def work(delay: float, ended: threading.Event) -> None:
        try:
            if not drained.wait(delay):
                lane(shared, stop)
        except BaseException as error:
            failures.append(error)
            stop.set()
        finally:
            drained.set()
            ended.set()

    threads: dict[threading.Event, threading.Thread] = {}
    try:
        for number in range(min(len(items), os.cpu_count() or 1, _MOST_LANES)):
            ended = threading.Event()
            # A daemon, so that a server can exit while a checker runs. Its sandbox dies with it.
            thread = threading.Thread(target=work, args=(head_start if number else 0, ended), daemon=True)
            thread.start()
            threads[ended] = thread
        # Not join(): once Ctrl-C has interrupted it, the thread counts as ended, and would get no time to clean up.
        for ended in threads:
            while not ended.wait(_PROGRESS_SECONDS):
                progress()
    finally:
        stop.set()
        for thread in threads.values():
            thread.join()
    if failures:
        raise failures[0]

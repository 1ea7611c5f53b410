"""Share the server's threads out among its users, so that one user's slow calls hold up only their own."""

import math
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from typing import TypeVar

import anyio

# A remote draft validates one shard while it publishes another.
_COMPILING_FOR_EACH_USER = 2
# Each of these holds a package in memory.
_COMPILING_IN_ALL = 16
_OTHER_CALLS_FOR_EACH_USER = 8

T = TypeVar("T")


class Turns:
    def __init__(self) -> None:
        self._compiling = defaultdict[str, anyio.Semaphore](lambda: anyio.Semaphore(_COMPILING_FOR_EACH_USER))
        self._other = defaultdict[str, anyio.Semaphore](lambda: anyio.Semaphore(_OTHER_CALLS_FOR_EACH_USER))
        self._all_compiling = anyio.Semaphore(_COMPILING_IN_ALL)
        # The semaphores are the limit. The default pool stays free for checking tokens and sessions.
        self._threads = anyio.CapacityLimiter(math.inf)

    async def run(self, user: str, work: Callable[[], T], *, compiles: bool) -> T:
        own, shared = (self._compiling[user], self._all_compiling) if compiles else (self._other[user], nullcontext())
        async with own, shared:
            return await anyio.to_thread.run_sync(work, limiter=self._threads)

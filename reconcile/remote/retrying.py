"""Try again after a failure that may pass, and once after a stale refusal."""

import random
from collections.abc import Callable
from typing import TypeVar

from ...cas.errors import TfpCasError

_MOST_FAILURES = 5
# The wait after each attempt. The last is reached only if one attempt ended in a stale refusal.
_WAIT_SECONDS = (2, 4, 8, 16, 30)
_JITTER = 0.25
_STALE = ("stale_server_state", "stale_plan_hash")

T = TypeVar("T")


class Transient(Exception):
    """A failure of the network or the server, which says nothing about the package."""


def with_retries(
    what: str, attempt: Callable[[], T], tell: Callable[[str], None], pause: Callable[[float], object]
) -> tuple[T, int]:
    """The result, and how many attempts it took. `tell` is given a sentence about `what` before each new attempt.

    `pause` waits for some seconds.
    """
    failures, revalidations = 0, 0
    while True:
        attempts = failures + revalidations + 1
        try:
            return attempt(), attempts
        except Transient as fault:
            failures += 1
            if failures == _MOST_FAILURES:
                message = f"Gave up after {attempts} attempts. {fault} Check the server, and run this again."
                raise TfpCasError("io_error", message) from None
            wait = _WAIT_SECONDS[attempts - 1] * (1 + random.uniform(0, _JITTER))
            tell(f"{what}: {fault} Trying again in {wait:.0f} s.")
            pause(wait)
        except TfpCasError as error:
            if error.code not in _STALE or revalidations:
                raise
            revalidations += 1
            tell(f"{what}: the store changed after validation, so it is sent once more.")

"""`serve --run-checkers`: run the fixtures of pending checkers in the background."""

import time
from collections.abc import Callable
from threading import Thread

from ..cas.errors import TfpCasError
from .served_store import ServedStore

_PAUSE_SECONDS = 1.0


def start_checker_runner(served: ServedStore, tell: Callable[[str], None]) -> None:
    """`tell` is given a sentence when the checkers cannot be run."""
    Thread(target=_run, args=(served, tell), name="checkers", daemon=True).start()


def _run(served: ServedStore, tell: Callable[[str], None]) -> None:
    retry, last_fault = True, None
    with served.open() as registry:
        while True:
            try:
                registry.run_pending_checkers(retry=retry)
                last_fault = None
            except TfpCasError as error:
                if error.message != last_fault:
                    tell(f"Checkers stay pending: {error.message}")
                last_fault = error.message
            retry = False
            time.sleep(_PAUSE_SECONDS)

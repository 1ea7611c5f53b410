"""A server's background work: checkers' fixtures, and the Submissions that wait for a checker."""

import logging
import time
from collections.abc import Callable
from functools import partial
from threading import Thread

from ..reconcile import TfpCasError
from .served_store import ServedStore

_PAUSE_SECONDS = 1.0


def start_checker_runner(served: ServedStore, tell: Callable[[str], None], *, authors_code: bool = True) -> None:
    """`tell` is given a sentence when the checkers cannot be run.

    Without `authors_code`, it only finishes the answers to builtin checkers that a crash has left in the queue.
    """
    Thread(target=_run, args=(served, tell, authors_code), name="checkers", daemon=True).start()


def _run(served: ServedStore, tell: Callable[[str], None], authors_code: bool) -> None:
    retry, told = True, set[str]()
    with served.open() as registry:
        while True:
            jobs: list[Callable[[], object]] = [partial(registry.run_queued_submissions, authors_code=authors_code)]
            if authors_code:
                jobs.insert(0, partial(registry.run_pending_checkers, retry=retry))
            faults = set(filter(None, map(_fault_of, jobs)))
            for fault in faults - told:
                tell(f"Checkers stay pending: {fault}")
            retry, told = False, faults
            time.sleep(_PAUSE_SECONDS)


def _fault_of(job: Callable[[], object]) -> str | None:
    try:
        job()
    except TfpCasError as error:
        return error.message
    except Exception:
        # If the thread ended, every later Submission would wait for ever.
        logging.getLogger(__name__).exception("The runner failed")
        return "the runner failed. The log says why."
    return None

"""A server's background work: checkers' fixtures, and the Submissions that wait for a checker."""

import logging
import time
from collections.abc import Callable
from functools import partial
from threading import Thread

from ..reconcile import Registry, TfpCasError
from .served_store import ServedStore

_PAUSE_SECONDS = 1.0

Job = Callable[[], object]


def start_checker_runner(served: ServedStore, tell: Callable[[str], None], *, authors_code: bool = True) -> None:
    """`tell` is given a sentence when the checkers cannot be run.

    Without `authors_code`, only builtin checkers run.
    """

    def usual_jobs(registry: Registry, is_first: bool) -> list[Job]:
        fixtures: list[Job] = [partial(registry.run_pending_checkers, retry=is_first)] if authors_code else []
        return [*fixtures, partial(registry.run_queued_submissions, authors_code=authors_code)]

    def withheld_jobs(registry: Registry, _: bool) -> list[Job]:
        return [partial(registry.run_withheld_stages, authors_code=authors_code)]

    # If one thread did both, a solver's wait for an open stage would show how long a withheld one had taken.
    for name, jobs in (("checkers", usual_jobs), ("withheld stages", withheld_jobs)):
        Thread(target=_repeat, args=(served, tell, jobs), name=name, daemon=True).start()


def _repeat(served: ServedStore, tell: Callable[[str], None], jobs: Callable[[Registry, bool], list[Job]]) -> None:
    is_first, told = True, set[str]()
    with served.open() as registry:
        while True:
            faults = set(filter(None, map(_fault_of, jobs(registry, is_first))))
            for fault in faults - told:
                tell(f"Checkers stay pending: {fault}")
            is_first, told = False, faults
            time.sleep(_PAUSE_SECONDS)


def _fault_of(job: Job) -> str | None:
    try:
        job()
    except TfpCasError as error:
        return error.message
    except Exception:
        # If the thread ended, every later Submission would wait for ever.
        logging.getLogger(__name__).exception("The runner failed")
        return "the runner failed. The log says why."
    return None

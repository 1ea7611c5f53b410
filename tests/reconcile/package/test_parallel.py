import os
import time

import pytest

from tfp_cas.reconcile.package import parallel

pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(parallel, "_cores", lambda: 3)


def spread(work_on_one):
    def work(items):
        time.sleep(0.001 * len(items))
        return list(map(work_on_one, items))

    return list(parallel.spread(work, range(200), tuple[int, int, bytes]))


def test_results_larger_than_a_pipe_come_back_in_order_from_several_processes():
    results = spread(lambda item: (item, os.getpid(), bytes(400_000)))
    assert [(item, len(data)) for item, _, data in results] == [(item, 400_000) for item in range(200)]
    assert len({process for _, process, _ in results}) == 3


def test_a_dead_workers_slice_is_done_again():
    parent = os.getpid()
    results = spread(lambda item: (item, 0, b"") if os.getpid() == parent else os._exit(9))
    assert [item for item, _, _ in results] == list(range(200))


def test_an_error_reaches_the_caller_whichever_process_met_it():
    with pytest.raises(ZeroDivisionError):
        spread(lambda item: (1 // (150 - item), 0, b""))

import multiprocessing
import threading
import time

import pytest

from support.running import refused
from tfp_cas.cas.database import Database
from tfp_cas.cas.lock import patience, writer_lock

processes = multiprocessing.get_context("fork")


@pytest.fixture
def queue(tmp_path):
    return tmp_path / "locks"


def wait_for_ticket(queue, number):
    deadline = time.monotonic() + 120
    while not (queue / str(number)).exists():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def take_turns(queue, log, name, turns):
    for _ in range(turns):
        with writer_lock(queue), log.open("a") as stream:
            stream.write(name)


def hold(queue):
    with writer_lock(queue):
        time.sleep(600)


def test_turns_go_in_the_order_of_arrival_and_an_eager_writer_goes_to_the_back(queue, tmp_path):
    log, waiting = tmp_path / "log", []
    with writer_lock(queue):
        for number, name in enumerate("abcdefgh", 1):
            waiting.append(processes.Process(target=take_turns, args=(queue, log, name, 20 if name == "a" else 1)))
            waiting[-1].start()
            wait_for_ticket(queue, number)
        assert not log.exists()
    for each in waiting:
        each.join()
    assert log.read_text() == "abcdefgh" + "a" * 19


def test_threads_exclude_each_other(queue):
    total = [0]

    def count():
        for _ in range(25):
            with writer_lock(queue):
                seen = total[0]
                time.sleep(0.0002)
                total[0] = seen + 1

    threads = [threading.Thread(target=count) for _ in range(8)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert total == [200]


def test_a_live_holder_is_waited_for_and_a_dead_one_is_not(queue, monkeypatch):
    holder = processes.Process(target=hold, args=(queue,))
    holder.start()
    try:
        wait_for_ticket(queue, 0)
        monkeypatch.setenv("TFP_CAS_LOCK_TIMEOUT", "0.2")
        with refused("store_busy") as caught, writer_lock(queue):
            pass
        assert "TFP_CAS_LOCK_TIMEOUT" in caught.value.message
    finally:
        holder.kill()
        holder.join()
    with writer_lock(queue):
        assert not (queue / "0").exists()
    assert [path.name for path in queue.iterdir()] == ["gate"]


@pytest.mark.parametrize("setting", ["soon", "-1", "nan"])
def test_a_timeout_must_be_a_number_of_seconds(monkeypatch, setting):
    monkeypatch.setenv("TFP_CAS_LOCK_TIMEOUT", setting)
    with refused("usage"):
        patience()


def test_an_endless_timeout_still_waits_in_sqlite(monkeypatch):
    monkeypatch.setenv("TFP_CAS_LOCK_TIMEOUT", "inf")
    assert Database(None).value("PRAGMA busy_timeout") > 86_400_000

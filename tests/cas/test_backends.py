"""The contract of the three interfaces in cas/backend.py. It uses nothing else of an implementation."""

import threading
from contextlib import closing
from io import BytesIO

import pytest

from support.raw_store import large
from support.running import refused
from tfp_cas.cas.backend import KeyTaken
from tfp_cas.cas.blob import blob_of
from tfp_cas.cas.store import FORMAT_VERSION

NAMES = "SELECT name FROM counters ORDER BY name"


@pytest.fixture
def other(connect):
    with closing(connect()) as opened:
        yield opened


def test_a_write_is_seen_whole_once_it_commits(cas, other):
    generation = other.index.generation()
    with cas.index.writing():
        cas.index.insert("counters", [(f"{number:03}", number) for number in range(250)])
        assert cas.index.change("UPDATE counters SET total = 0 WHERE name = ?", [("001",), ("none",)]) == 1
        with cas.index.reading():
            assert len(cas.index.rows(NAMES)) == 250
        assert other.index.rows(NAMES) == []
    assert len(other.index.rows(NAMES)) == 250
    assert other.index.generation() != generation
    assert other.index.value("SELECT total FROM counters WHERE name = ?", "none") is None


def test_a_write_that_raises_leaves_nothing(cas):
    with pytest.raises(ZeroDivisionError), cas.index.writing():
        cas.index.insert("counters", [("a", 1)])
        raise ZeroDivisionError
    cas.index.shrink()
    assert (cas.index.rows(NAMES), cas.index.structural_faults(), cas.index.format()) == ([], [], FORMAT_VERSION)


def test_a_key_that_is_taken_is_refused_or_passed_over(cas):
    with cas.index.writing():
        cas.index.insert("counters", [("a", 1)])
        cas.index.insert("counters", [("a", 2), ("b", 3)], if_new=True)
    with refused("corrupt_object") as caught, cas.index.writing():
        cas.index.insert("counters", [("a", 4)])
    assert isinstance(caught.value.__cause__, KeyTaken)
    assert cas.counters.totals() == {"a": 1, "b": 3}


def test_large_objects_are_kept_listed_and_removed(cas, other):
    blob = blob_of(large("kept"))
    for _ in range(2):
        cas.objects.large.write([blob], lambda _: BytesIO(blob.data))
    kept = other.objects.large
    with kept.open(blob.address) as stream:
        assert stream.read() == blob.data
    assert list(kept.addresses()) == [blob.address]
    assert kept.size_if_sound(blob.address) == kept.describe(blob.address)[1] == blob.size
    with other.locked():
        kept.remove([blob.address, blob.address])
    assert (list(kept.addresses()), kept.size_if_sound(blob.address)) == ([], None)
    with refused("corrupt_object"):
        kept.open(blob.address)


def test_bytes_that_do_not_match_their_address_are_not_kept(cas):
    with refused("io_error"):
        cas.objects.large.write([blob_of(large("meant"))], lambda _: BytesIO(large("other")))
    assert list(cas.objects.large.addresses()) == []


def test_writers_take_turns(cas, connect, monkeypatch):
    events = []

    def second():
        with closing(connect()) as opened, opened.locked():
            events.append("second")

    with cas.locked():
        (thread := threading.Thread(target=second)).start()
        thread.join(0.1)
        events.append("first")
    thread.join()
    assert events == ["first", "second"]
    monkeypatch.setenv("TFP_CAS_LOCK_TIMEOUT", "0")
    with cas.locked(), refused("store_busy"):
        second()

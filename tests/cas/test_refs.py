from contextlib import closing

import pytest

from support.raw_store import contents, sql
from support.running import refused
from tfp_cas.cas.database import PAGE_ROWS
from tfp_cas.cas.refs import Swap
from tfp_cas.cas.store import Store


@pytest.fixture
def numbers(cas):
    return cas.refs("number", int)


@pytest.fixture
def put(numbers, writing):
    def set_value(name, value):
        with writing() as operation:
            numbers.set(operation, name, numbers.get(name), value)
        return numbers.get(name)

    return set_value


def test_every_value_is_kept_with_its_operation(cas, numbers, put):
    for value in (1, 2, 1):
        ref = put("a", value)
    assert [(each.value, each.operation) for each in numbers.history(ref)] == [(1, 3), (2, 2), (1, 1)]
    assert [each.value for each in numbers.versions_after(cas.operations.get(2).after_version)] == [2, 1]
    assert [each.id for each in cas.operations.newest_first()] == [3, 2, 1]
    assert cas.refs("other", int).get("a") is None


@pytest.mark.parametrize("attempt", ["move", "create", "delete", "twice in one batch"])
def test_a_swap_from_a_stale_ref_changes_nothing(cas, numbers, put, writing, attempt):
    stale = put("a", 1)
    put("a", 2)
    # The same value again is still another version.
    current = put("a", 1)
    before = contents(cas.folder)
    with refused("stale_server_state"), writing() as operation:
        numbers.set(operation, "bystander", None, 0)
        if attempt == "delete":
            numbers.delete(operation, stale)
        else:
            expected = {"move": [stale], "create": [None], "twice in one batch": [current, current]}[attempt]
            numbers.swap(operation, [Swap("a", each, 9) for each in expected])
    assert contents(cas.folder) == before


def test_a_deleted_name_starts_afresh(cas, numbers, put, writing):
    ref = put("a", 1)
    with writing() as operation:
        numbers.delete(operation, ref)
    assert (numbers.get("a"), numbers.is_empty(), cas.counters.totals()["refs.number"]) == (None, True, 0)
    assert [each.value for each in numbers.history(put("a", 2))] == [2]


def test_a_transaction_that_changes_no_ref_is_not_logged(cas, writing):
    with writing():
        pass
    assert cas.operations.last_id() == 0


def test_a_scan_sees_one_moment_and_blocks_no_writer(cas, numbers, writing, monkeypatch):
    names = [f"{number:05}" for number in range(PAGE_ROWS + 5)]
    with writing() as operation:
        numbers.swap(operation, [Swap(name, None, 0, scope=name[-1]) for name in names])
    scan = numbers.scan()
    first = next(scan)
    monkeypatch.setenv("TFP_CAS_LOCK_TIMEOUT", "0")
    with closing(Store.open(cas.location)) as other, other.transaction("test", "local", "") as operation:
        theirs = other.refs("number", int)
        theirs.swap(operation, [Swap(names[-1], theirs.get(names[-1]), 1), Swap("later", None, 1)])
    assert [(each.name, each.value) for each in (first, *scan)] == [(name, 0) for name in names]
    assert [each.name for each in numbers.scan(scope="7", after="01980")] == ["01987", "01997"]


def test_versions_are_found_by_their_tags(numbers, writing):
    red, green, blue = "a" * 64, "b" * 64, "c" * 64
    with writing() as operation:
        numbers.swap(operation, [Swap(str(n), None, n, tags=[red, green] if n % 2 else [red]) for n in range(40)])
    assert [each.value for each in numbers.tagged(green)] == list(range(1, 40, 2))
    assert numbers.possible_tags([red, blue]) == [red]


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE ref_versions SET value = CAST('7' AS BLOB) WHERE version = 3",
        "UPDATE ref_versions SET previous = NULL WHERE version = 3",
        "UPDATE ref_versions SET operation = 1 WHERE version = 3",
        "UPDATE refs SET version = 2 WHERE name = 'a'",
        "DELETE FROM ref_versions WHERE version = 3",
        "DELETE FROM ref_versions WHERE version = 1",
    ],
)
def test_a_damaged_ref_is_never_served(cas, numbers, put, change):
    for name, value in [("a", 1), ("b", 2), ("a", 3)]:
        put(name, value)
    sql(cas.location, change)
    with refused("corrupt_object"):
        list(numbers.history(numbers.get("a")))


@pytest.mark.parametrize("connect", ["folder"], indirect=True)
def test_a_transaction_that_sqlite_undid_cannot_go_on(cas, numbers, writing):
    cas.index.rows("PRAGMA max_page_count = 30")
    with refused("io_error"), writing() as operation:
        numbers.set(operation, "first", None, 1)
        with refused("io_error"):
            cas.index.rows("INSERT INTO damaged_objects VALUES (?)", "x" * 1_000_000)
        numbers.set(operation, "second", None, 2)
    assert contents(cas.folder) == {}

from io import BytesIO

import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st
from msgspec import to_builtins

from support.packages import address
from support.raw_store import damage, files_in, large, large_addresses, sql
from support.running import refused
from tfp_cas.cas.blob import PACKED_MAX_BYTES, Blob, blob_of, hash_for_copying
from tfp_cas.cas.trees import read_tree, tree_of

both_sizes = pytest.mark.parametrize("data", [b"small", large("large")], ids=["small", "large"])


def test_an_address_is_the_sha256_of_the_bytes():
    # The "abc" vector of FIPS 180-2.
    assert blob_of(b"abc").address == "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"


@pytest.mark.parametrize("size", [0, 1, PACKED_MAX_BYTES, PACKED_MAX_BYTES + 1, 3 << 20])
def test_bytes_come_back_and_are_stored_once(cas, writing, size):
    data = (b"\0\xff\r\n" * size)[:size]
    for _ in range(2):
        with writing():
            cas.objects.put([blob_of(data), blob_of(data)])
    assert cas.objects.read(address(data)) == data
    assert [(each.address, each.size) for each in cas.objects.scan()] == [(address(data), size)]
    assert (cas.counters.totals()["objects"], cas.counters.totals()["object_bytes"]) == (1, size)
    assert (address(data) in large_addresses(cas.location)) == (size > PACKED_MAX_BYTES)


def test_an_address_that_shares_a_prefix_is_another_address(cas, writing):
    with writing():
        cas.objects.put([blob_of(b"here")])
    with refused("not_found"):
        cas.objects.read(address(b"here")[:-8] + "00000000")


@both_sizes
def test_damaged_bytes_are_refused_until_they_are_put_again(cas, writing, data):
    with writing():
        cas.objects.put([blob_of(data)])
    damage(cas.location, address(data))
    with refused("corrupt_object") as caught:
        cas.objects.open(address(data))
    assert address(data) in caught.value.message
    with writing():
        cas.objects.put([blob_of(data)])
    assert cas.objects.read(address(data)) == data


def test_reading_many_checks_each(cas, writing):
    with writing():
        cas.objects.put(map(blob_of, [b"one", b"two", large("three")]))
    wanted = [address(each) for each in (b"one", b"two", large("three"), b"absent")]
    assert cas.objects.read_small(wanted) == {wanted[0]: b"one", wanted[1]: b"two"}
    damage(cas.location, wanted[1])
    with refused("corrupt_object"):
        cas.objects.read_small(wanted)


@both_sizes
def test_once_public_always_public(cas, writing, data):
    for public, expected in [(False, False), (True, True), (False, True)]:
        with writing():
            cas.objects.put([blob_of(data)], public=public)
        assert cas.objects.find([address(data)])[address(data)].public == expected
    damage(cas.location, address(data))
    with writing():
        cas.objects.put([blob_of(data)])
    assert cas.objects.find([address(data)])[address(data)].public
    assert list(cas.objects.removable()) == []


@both_sizes
@pytest.mark.parametrize("edit", [bytes.upper, lambda data: data + b"!", lambda data: data[:-1]])
def test_bytes_that_changed_since_they_were_hashed_are_not_stored(cas, writing, data, edit):
    with refused("io_error") as caught, writing():
        cas.objects.put([Blob(address(data), len(data), "data.bin")], lambda _: BytesIO(edit(data)))
    assert "data.bin changed" in caught.value.message
    assert sql(cas.location, "SELECT * FROM objects") == []
    assert (large_addresses(cas.location), files_in(cas.scratch)) == (set(), {})


@pytest.mark.parametrize("edit", [bytes.upper, lambda data: data + b"!", lambda data: data[:-1]])
def test_a_quick_hash_confirms_only_the_bytes_that_gave_the_address(cas, writing, edit):
    data = large("large")
    blob = hash_for_copying(BytesIO(data), "data.bin")
    with refused("io_error"), writing():
        cas.objects.put([blob], lambda _: BytesIO(edit(data)))
    assert (large_addresses(cas.location), files_in(cas.scratch)) == (set(), {})
    with writing():
        cas.objects.put([blob], lambda _: BytesIO(data))
    assert cas.objects.read(address(data)) == data


def test_an_id_that_is_used_again_finds_only_its_new_object(cas, writing):
    with writing():
        cas.objects.put([blob_of(b"first")])
    planned = list(cas.objects.removable())
    with writing():
        cas.objects.remove(planned)
        cas.objects.put([blob_of(b"second")])
        cas.objects.remove(planned)
    assert list(cas.objects.find([address(b"first"), address(b"second")])) == [address(b"second")]
    assert cas.counters.totals()["objects"] == 1


@given(st.dictionaries(st.text(min_size=1), st.binary(max_size=9), max_size=6))
def test_a_tree_is_canonical_json_in_path_order(files):
    tree = tree_of({path: blob_of(data) for path, data in files.items()})
    expected = [
        {"path": path, "content_hash": address(data), "size_bytes": len(data)} for path, data in sorted(files.items())
    ]
    assert tree.data == rfc8785.dumps(expected)
    assert to_builtins(read_tree(tree.data)) == expected

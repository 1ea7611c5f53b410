import random

import pytest

from support.packages import problem, reviewed
from support.running import refused, run


def holding(size, seed=0, statement=None):
    content = random.Random(seed).randbytes(size)
    return problem(statement=statement, files=reviewed() | {"reference/source.bin": content})


def used(registry):
    return registry.users().users[0].used_bytes


@pytest.mark.parametrize(
    ("typed", "quota"),
    [("0", 0), (12, 12), ("5MB", 5_000_000), (" 1.5 gib ", 3 << 29), ("2k", 2000), ("unlimited", None)],
)
def test_a_size_is_read_as_people_type_it(registry, typed, quota):
    assert registry.set_quota("ada", typed).user.quota_bytes == quota
    assert registry.set_quota("ada", "default").user.quota_bytes == 100 << 20


@pytest.mark.parametrize("typed", ["", "-1", "1,5GB", "much", "1e9", "99999999TB"])
def test_anything_else_is_refused(registry, typed):
    with refused("usage"):
        registry.set_quota("ada", typed)


def test_an_author_has_no_limit_until_one_is_set_and_cannot_lift_it(user):
    ada = user("ada", "author")
    assert ada.users().users[0].quota_bytes is None
    assert "of 1.0 MiB used" in run("user", "quota", "ada", "1MiB").out
    with refused("forbidden"):
        ada.set_quota("ada", "unlimited")


def test_an_upload_counts_until_it_is_removed_even_if_the_store_has_its_files(registry, user):
    bob = user("bob")
    registry.draft(holding(60_000))
    registry.set_quota("bob", "100kB")
    saved = bob.upload(holding(60_000))
    assert 60_000 < used(bob) < 70_000
    with refused("quota_exceeded"):
        bob.upload(holding(60_000))
    bob.remove_uploads(saved.upload_id)
    assert used(bob) == 0 and bob.upload(holding(60_000)).upload_id


def test_removing_and_uploading_again_cannot_fill_the_disk(registry, user):
    bob = user("bob")
    registry.set_quota("bob", "100kB")
    with refused("quota_exceeded") as caught:
        for seed in range(8):
            bob.remove_uploads(bob.upload(holding(90_000, seed)).upload_id)
    assert "tfp-cas gc" in caught.value.message
    registry.gc()
    assert bob.upload(holding(90_000)).upload_id


def test_a_publication_counts_what_its_problems_gain(registry, user):
    ada = user("ada", "author")
    registry.set_quota("ada", "200kB")
    for number in range(5):
        saved = ada.upload(holding(80_000, statement=f"Edition {number}.\n"))
        ada.apply(saved.upload_id, saved.plan_hash)
    assert 80_000 < used(ada) < 90_000
    with refused("quota_exceeded"):
        ada.draft(holding(150_000))
    assert ada.show("sum").revision.revision_number == 5


def test_cursors_count_too(registry, user):
    registry.set_quota("bob", "100kB")
    with refused("quota_exceeded"):
        user("bob").set_cursor("place", "x" * 100_000)

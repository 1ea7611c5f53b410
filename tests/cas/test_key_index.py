import random

import pytest

from support.running import refused
from tfp_cas.cas.key_index import KEY_DIGITS, KeyIndex, buckets_schema, schema

LARGEST_KEY = 16**KEY_DIGITS - 1


@pytest.mark.parametrize("connect", ["folder", "database"], indirect=True)
@pytest.mark.parametrize("batch", [997, 140_000])
def test_each_id_is_found_once_wherever_merges_have_put_it(cas, writing, batch):
    index, generator = KeyIndex(cas.index, cas.tallies, "trial"), random.Random(batch)
    for statement in (schema("trial") + buckets_schema("trial")).split(";"):
        cas.index.rows(statement)
    entries = [(generator.randint(0, LARGEST_KEY), number) for number in range(1, 140_001)]
    # The ends of the key space, each shared by early and late ids.
    for number in range(1, len(entries), 3000):
        entries[number - 1], entries[number] = (0, number), (LARGEST_KEY, number + 1)
    with writing():
        for start in range(0, len(entries), batch):
            index.add(entries[start : start + batch])
    assert cas.index.value("SELECT count(*) FROM trial_settled") > len(entries) / 2

    keys = {key for key, _ in entries}
    assert sorted(index.find(keys)) == [number for _, number in entries]
    assert index.present([0, 1, LARGEST_KEY]) == {0, LARGEST_KEY}
    assert list(index.ids_under(0)) == list(range(1, len(entries), 3000))
    with writing():
        index.remove(entries[::50])
    index.require_sound(keys)
    assert sorted(index.find(keys)) == [number for _, number in entries if number % 50 != 1]
    assert index.has_sound_buckets()

    # A lost entry is noticed by a lookup of its own key. One far from it does not read that part of the index.
    with writing():
        index.add([(LARGEST_KEY // 2, 140_001)])
    for table in ("trial_settled", "trial_recent"):
        lost = cas.index.value(f"SELECT min(key) FROM {table} WHERE key > 0")
        cas.index.rows(f"DELETE FROM {table} WHERE key = ?", lost)
        afresh = KeyIndex(cas.index, cas.tallies, "trial")
        afresh.require_sound([lost ^ 2**43 if table == "trial_recent" else lost + 2**31])
        with refused("corrupt_object"):
            afresh.require_sound([lost])
    assert not index.has_sound_buckets()

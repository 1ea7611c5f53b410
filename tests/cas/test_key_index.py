import random

import pytest

from tfp_cas.cas.key_index import KEY_DIGITS, KeyIndex, schema

LARGEST_KEY = 16**KEY_DIGITS - 1


@pytest.mark.parametrize("batch", [997, 140_000])
def test_each_id_is_found_once_wherever_merges_have_put_it(cas, writing, batch):
    index, generator = KeyIndex(cas.index, cas.tallies, "trial"), random.Random(batch)
    for statement in schema("trial").split(";")[:-1]:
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

"""One record's sealed content in another record's public files."""

import json
import random
from pathlib import Path

import pytest

from support.corpus import append, changes, corpus, lines, published, record, rejects_in, stop_before_batch, template
from support.packages import sealed_contract, sealing
from tfp_cas.cas.blob import blob_of
from tfp_cas.reconcile.ingest import cross_copies
from tfp_cas.reconcile.ingest.copy_clues import SEARCH, clues_of_public, clues_of_sealed, public_texts
from tfp_cas.reconcile.package.sealed_contents import SealedContents


def worked(number):
    return f'First take "{number}" away from both sides.\nThen x is {number * 7}.'


def task(number, text=None, **fields):
    return record(number, text, **{"key": worked(number), "summary": "S"} | fields)


@pytest.fixture
def folder(monkeypatch):
    monkeypatch.setenv("TFP_CAS_SALT", "0123456789abcdef")
    monkeypatch.setattr(cross_copies, "_PART_MAX_FILES", 2)
    problem = (
        f'{{"slug": {{{{ id }}}}, "title": "T", "summary": {{{{ summary }}}}, "sealing": {json.dumps(sealing())} }}'
    )
    return template(
        root=sealed_contract(), problem=problem, extra={"reference/labels.txt.j2": "{{ key }}\n{{ salt() }}\n"}
    )


RECORDS = [
    task(1),
    task(2, f"As an example: {worked(1)} Now you."),
    task(3, f"{worked(5)}\nor\n{worked(6)}".replace("\n", " \r\n")),
    task(4, summary=f"Like {worked(1)}"),
    task(5),
    task(6),
    task(7, key="One salted line, which may be among the choices"),
    task(8, "A) One salted line, which may be among the choices B) No"),
]


@pytest.mark.parametrize("batch", [1, 3, 1000])
def test_no_record_gives_away_what_another_seals(registry, store, folder, batch):
    shown = registry.ingest(iter(RECORDS), folder, cursor="c", batch=batch, dry_run=True)
    report = registry.ingest(iter(RECORDS), folder, cursor="c", batch=batch, expect=shown.diff_id)
    assert sorted(published(registry)) == ["p1", "p7", "p8"] and report.absent == []
    rejects = rejects_in(store)
    assert [(each["line"], each["reason"][:8]) for each in rejects] == [
        (2, "Record 1"),
        (3, "Record 5"),
        (4, "Record 1"),
        (5, "Record 3"),
        (6, "Record 3"),
    ]
    assert "both sides" not in str(rejects)


def test_a_run_that_is_stopped_ends_the_same(registry, folder, monkeypatch):
    stop_before_batch(monkeypatch, 2)
    with pytest.raises(KeyboardInterrupt):
        registry.ingest(iter(RECORDS), folder, cursor="c", batch=3)
    registry.ingest(iter(RECORDS), folder, cursor="c")
    assert sorted(published(registry)) == ["p1", "p7", "p8"]


def test_records_that_are_added_are_compared_with_the_earlier_ones(registry, store, folder):
    file = corpus(task(1), task(2, f"See: {worked(4)}"))
    assert registry.ingest(file, folder).ok
    append(file, lines(task(3, f"See: {worked(1)}"), task(4), task(5)))
    assert changes(registry.ingest(file, folder)) == {"create": 1}
    assert [each["line"] for each in rejects_in(store)] == [3, 4]


def test_a_record_that_arrives_after_the_search_waits_for_the_next_run(registry, folder, monkeypatch):
    file = corpus(task(1), task(2))
    stop_before_batch(monkeypatch, 1, lambda: append(Path(file), lines(task(3, f"See: {worked(1)}"))))
    assert registry.ingest(file, folder, batch=1).records == 2
    assert registry.ingest(file, folder).rejected == 1


def test_every_copy_has_a_clue():
    chance, copies = random.Random(0), 0

    def text(most):
        return "".join(chance.choices('abcdef \n"é', k=chance.randrange(most)))

    for _ in range(3000):
        start, end, salt = text(60), text(30), f"\n{chance.getrandbits(128):032x}\n"
        sealed = chance.choice([start + end, start + end + salt, salt + start + end, start + salt + end])
        copy = chance.choice([sealed, sealed.replace(salt, "\n")])
        copy = chance.choice([copy, text(20) + copy + text(20)]).replace("\n", chance.choice(["\n", " \r\n"]))
        path, data = chance.choice(
            [("a.md", copy.encode()), ("a.md", copy.encode("utf-16")), ("a.json", json.dumps({"a": copy}).encode())]
        )
        if SealedContents(SEARCH, [blob_of(sealed.encode())]).copy_in(blob_of(data, path), own=()):
            copies += 1
            texts = public_texts(path, data)
            clues = set(clues_of_public(texts))
            assert any(clue in clues and head in b"".join(texts) for clue, head in clues_of_sealed(sealed.encode()))
    assert copies > 1000

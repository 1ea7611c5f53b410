"""The outcome is that of one `draft` for each record, in file order, whatever the batch size."""

import json
import random

import pytest

from support.corpus import append, changes, corpus, lines, published, record, rejects_in, statement_of, template
from support.packages import campaign, contract, problem, sealed_contract, sealing, stage
from support.running import refused
from tfp_cas.reconcile import Registry, TfpCasError

SEALING = '{"slug": {{ id }}, "title": "T", "summary": "A summary.", "sealing": {{ policy }}, "skills": {{ pins }}}'
SLOTS = ("labels", "extra", "source")


def entangled_records(seed):
    """Few slugs and few contents, so that records repeat, seal and leak one another's bytes."""
    chance = random.Random(seed)
    policies = [sealing()] * 4 + [sealing(sealed_until="2098-01-01T00:00:00Z")]
    return [
        {slot: f"content {chance.randrange(14 if number else 1):032}{'.' if number else slot}" for slot in SLOTS}
        | {"id": f"p{chance.randrange(25)}", "text": "Go.", "policy": chance.choice(policies)}
        | {"pins": ["skv_0123456789"] if number and chance.random() < 0.1 else []}
        | ({"extra": f"own {number:032}", "source": f"open {number}"} if chance.random() < 0.6 else {})
        for number in range(30)
    ]


def draft_one_by_one(registry, records):
    accepted, rejected = {}, []
    for line, each in enumerate(records, 1):
        files = {f"reference/{slot}.txt": each[slot] for slot in SLOTS}
        package = problem(each["id"], "Go.\n", files, title="T", sealing=each["policy"], skills=each["pins"])
        try:
            if each["id"] not in accepted:
                registry.draft(campaign(package, files=sealed_contract()))
            if accepted.setdefault(each["id"], each) != each:
                rejected.append(line)
        except TfpCasError:
            rejected.append(line)
    return rejected


@pytest.mark.parametrize("seed", range(6))
def test_records_that_bear_on_each_other(seed):
    records = entangled_records(seed)
    extra = {f"reference/{slot}.txt.j2": f"{{{{ {slot} }}}}" for slot in SLOTS}
    file, folder = corpus(*records), template(root=sealed_contract(), problem=SEALING, extra=extra)
    with Registry.open("drafted") as registry:
        rejected, expected = draft_one_by_one(registry, records), published(registry)
    assert len(rejected) > 5 and len(expected) > 5
    diff_id = None
    for batch in (1, 4, 1000):
        with Registry.open(f"store-{batch}") as registry:
            rehearsed = registry.ingest(file, folder, batch=batch, dry_run=True)
            assert published(registry) == {}
            report = registry.ingest(file, folder, batch=batch, expect=diff_id)
            assert published(registry) == expected
        assert [each["line"] for each in rejects_in(f"store-{batch}")] == rejected
        assert rejects_in(f"store-{batch}") == rejects_in("store-1")
        assert (rehearsed.counts, rehearsed.first_rejects) == (report.counts, report.first_rejects)
        diff_id = diff_id or rehearsed.diff_id
        assert rehearsed.diff_id == diff_id


@pytest.mark.parametrize("batch", [1, 2, 1000])
def test_the_first_of_a_slug_stands(registry, store, batch):
    file = corpus({"id": "p1"}, record(1), record(1, unused=True), record(1, "Other."), record(2, "Solve 1."))
    report = registry.ingest(file, template(), batch=batch)
    assert (changes(report), report.possible_duplicates) == ({"create": 2, "noop": 1}, 1)
    assert [each["line"] for each in rejects_in(store)] == [1, 4]
    assert statement_of(registry, "p1") == "Solve 1.\n"


@pytest.mark.parametrize("batch", [1, 2, 1000])
def test_only_the_last_of_a_slug_is_published(registry, batch):
    folder = template()
    file = corpus(record(1, "A"), record(2), record(1, "B"), record(1, "C"), {"id": "p2"})
    report = registry.ingest(file, folder, batch=batch, on_repeat="last")
    assert (changes(report), report.superseded, report.rejected) == ({"create": 2}, 2, 1)
    assert statement_of(registry, "p1@1") == "C\n"
    append(file, lines(record(1, "D"), record(1, "E")))
    assert changes(registry.ingest(file, folder, batch=batch, on_repeat="last")) == {"revise": 1}
    assert statement_of(registry, "p1@2") == "E\n"


def test_last_does_not_revise_what_it_only_met(registry):
    folder, file = template(), corpus(record(1))
    registry.ingest(file, folder, cursor="first")
    registry.ingest(file, folder, on_repeat="last")
    append(file, lines(record(1, "Other.")))
    with refused("stale_cursor"):
        registry.ingest(file, folder, on_repeat="last")


@pytest.mark.parametrize("batch", [1, 1000])
def test_no_record_replaces_another_records_checker_unasked(registry, store, batch):
    def script():
        tables = registry.session.tables
        (chosen,) = tables.implementations.scan()
        return registry.session.store.objects.read(*tables.mechanisms.value(chosen.value["run"]).files.values())

    own = contract(stage("run", "sandbox", implementation="./checker.py")) | {"checker.py.j2": "print({{ n }})\n"}
    folder = template(root={}, extra=own)
    report = registry.ingest(corpus(record(1, n=1), record(3, n=3), record(2, n=1)), folder, batch=batch)
    assert (changes(report), script()) == ({"create": 2, "conflict": 1}, b"print(1)\n")
    assert "--replace-checker" in rejects_in(store)[0]["reason"]

    file = corpus(record(1, n=2), record(2, n=2), record(4, n=2))
    with refused("conflict"):
        registry.ingest(file, folder, batch=batch, restart=True)
    shown = registry.ingest(file, folder, batch=batch, dry_run=True, replace_checker=True)
    assert "print(2)" in [line.text for line in shown.checker_causes[0].delta.lines]
    report = registry.ingest(file, folder, batch=batch, restart=True, replace_checker=True, expect=shown.diff_id)
    assert ([each.problems for each in report.checker_changes], script()) == ([3], b"print(2)\n")


@pytest.mark.parametrize("batch", [1, 1000])
def test_a_sealed_answer_inside_its_own_statement_is_rejected(registry, store, batch):
    source = SEALING.replace("{{ policy }}", json.dumps(sealing())).replace("{{ pins }}", "[]")
    folder = template(root=sealed_contract(), problem=source, extra={"reference/labels.txt.j2": "{{ key }}"})
    records = [record(1, key="1" * 40), record(2, f"It is {'2' * 40}, so.", key="2" * 40), record(3, key="3" * 40)]
    assert changes(registry.ingest(corpus(*records), folder, batch=batch)) == {"create": 2}
    assert [each["line"] for each in rejects_in(store)] == [2]


def test_a_sealed_dataset_may_be_a_copied_file(registry):
    source = SEALING.replace("{{ policy }}", json.dumps(sealing())).replace("{{ pins }}", "[]")
    folder = template(root=sealed_contract(), problem=source, extra={"reference/labels.csv": "a,b\n" * 8})
    assert changes(registry.ingest(corpus(record(1), record(2)), folder)) == {"create": 2}

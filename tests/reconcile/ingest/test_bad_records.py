import gzip
import json
import shutil
from pathlib import Path

import pytest

from support.corpus import append, changes, corpus, lines, published, record, rejects_in, statement_of, template
from support.packages import address, campaign, contract, problem, sealed_contract, sealed_problem, sealing, stage
from support.running import refused, run
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.ingest.sources.source import RECORD_MAX_BYTES

CLEAN = '{"id": "a", "text": "One\u2028two"}\n{"id": "b", "text": "Three"}\n'.encode()
SAVED_FORMS = {
    "bom": b"\xef\xbb\xbf" + CLEAN,
    "joined files": CLEAN.replace(b'{"id"', b'\xef\xbb\xbf{"id"'),
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "blank lines": b"\n" + CLEAN.replace(b"\n", b"\n \t\r\n\n"),
    "no final newline": CLEAN[:-1],
    "gzip": gzip.compress(CLEAN),
}


@pytest.mark.parametrize("data", SAVED_FORMS.values(), ids=SAVED_FORMS)
def test_files_as_people_save_them(registry, data):
    Path("data").write_bytes(data)
    assert registry.ingest("data", template(statement="{{ line }} {{ text }}")).ok
    assert [statement_of(registry, slug) for slug in published(registry)] == ["1 One\u2028two", "2 Three"]


BAD = {
    "syntax": (b'{"id": "x",', "invalid_record", "column 12"),
    "not an object": (b"[1]", "invalid_record", "not an object"),
    "latin-1": (b'{"id": "x", "text": "caf\xe9"}', "invalid_record", "not UTF-8"),
    "repeated key": (b'{"id": "x", "text": "a", "text": "b"}', "invalid_record", "same key twice"),
    "nan": (b'{"id": "x", "text": NaN}', "invalid_record", "no NaN"),
    "nesting": (b'{"a":' * 100_000, "invalid_record", "nested"),
    "size": (b" " * RECORD_MAX_BYTES + b'{"id": "x", "text": "a"}', "invalid_record", "16 MiB"),
    "field": ({"id": "x"}, "template_error", "statement.md.j2: line 1: The record has no field 'text'"),
    "surrogate": ({"id": "x", "text": "\ud800"}, "template_error", "surrogate"),
    "no slug": ({"id": "?!", "text": "a"}, "template_error", "no ASCII letter or digit in '?!'"),
    "empty": ({"id": "x", "text": " "}, "schema_violation", "The statement is empty"),
    "reserved": ({"id": "pv-x", "text": "a"}, "rule_violation", "reserved"),
    "repeat": (record(1, "Other."), "repeated_slug", "Line 1 has the same slug"),
    "conflict": ({"id": "taken", "text": "a"}, "conflict", "it belongs to no Campaign"),
}


@pytest.mark.parametrize(("line", "code", "reason"), BAD.values(), ids=BAD)
def test_a_bad_record_is_rejected_and_the_run_goes_on(registry, store, line, code, reason):
    registry.draft(problem("taken"))
    file, folder = corpus(record(1), b"", line, record(2)), template()
    report = registry.ingest(file, folder)
    assert (report.error.code, report.rejected, report.counts["create"]) == ("check_failed", 1, 2)
    (reject,) = rejects_in(store)
    assert (reject["line"], reject["code"]) == (3, code)
    assert reason in reject["reason"]
    assert registry.ingest(file, folder).ok


def test_the_rejects_file_follows_the_store(registry, store):
    file, folder = corpus(record(1), b"one", b"two"), template()
    report = run("ingest", file, "--campaign", folder, "--batch", 1, "--json", code=1).json
    rejects, expected = Path(report["rejects_file"]), rejects_in(store)
    assert [each["text"] for each in expected] == ["one", "two"]
    for spoil in (lambda: shutil.rmtree(rejects.parent), lambda: append(rejects, b'{"line": 9, "co')):
        spoil()
        again = registry.ingest(file, folder)
        assert (again.ok, again.rejected_in_all, rejects_in(store)) == (True, 2, expected)
    registry.set_cursor("a generator's", {"page": 1})
    registry.fork("copy")
    assert rejects_in("copy") == expected
    assert registry.ingest(corpus(record(1)), folder, restart=True).rejects_file is None
    assert rejects_in(store) == []


NOT_JSON_LINES = {
    "array": (json.dumps([record(1), record(2)]).encode(), "is a JSON array"),
    "array on lines": (b"[\n" + lines(record(1))[:-1] + b",\n" + lines(record(2)) + b"]\n", "is a JSON array"),
    "indented": (json.dumps(record(1), indent=2).encode(), "spread over several lines"),
    "csv": (b"id,text\n" + b"a,b\n" * 500, "looks like CSV"),
    "utf-16": (CLEAN.decode().encode("utf-16"), "not UTF-8"),
    "cr": (CLEAN.replace(b"\n", b"\r"), "CR alone"),
    "prose": (b"Dear reader\nGoodbye\n", "Line 1: This is not JSON"),
    "other fields": (lines(*[{"id": "a"}] * 100, record(1)), "first 100 records of data. Line 1: template/statement"),
}


@pytest.mark.parametrize(("data", "cause"), NOT_JSON_LINES.values(), ids=NOT_JSON_LINES)
def test_the_wrong_file_stops_at_once(store, data, cause):
    Path("data").write_bytes(data)
    with Registry(store) as registry, refused("invalid_package") as caught:
        registry.ingest("data", template(), batch=1)
    assert cause in caught.value.message
    assert not store.exists()


def test_one_good_record_in_the_first_hundred_is_enough(registry):
    report = registry.ingest(corpus(*[{"id": "a"}] * 99, record(1)), template(), batch=7)
    assert (report.rejected, changes(report), len(report.first_rejects)) == (99, {"create": 1}, 10)


def test_a_missing_pin_is_the_templates_fault(registry):
    pinning = '{"slug": {{ id }}, "title": "T", "summary": "S", "skills": ["skv_0123456789"]}'
    with refused("invalid_package") as caught:
        registry.ingest(corpus(record(1), record(2)), template(problem=pinning))
    assert "no skv_0123456789" in caught.value.message


def test_what_refuses_every_record_rejects_none(registry, user, store):
    file, folder = corpus(record(1)), template()
    registry.draft(campaign(problem()))
    with refused("forbidden"):
        user("guest").ingest(file, folder)
    with refused("conflict"):
        user("ada", "author").ingest(file, folder)
    registry.archive("maths", campaign=True)
    with refused("conflict"):
        registry.ingest(file, folder)
    assert (registry.cursors().cursors, rejects_in(store)) == ([], [])


@pytest.mark.parametrize("place", ["", "template/"])
def test_a_failing_fixture_stops_it_as_it_stops_draft(registry, place):
    def named(filename, content):
        return {"filename": filename, "content_hash": address(content), "size_bytes": len(content)}

    schema, document = '{"type": "array"}', "{}"
    inputs = {"reference": {"document_schema": named("s.json", schema)}}
    inputs["artifacts"] = [{"role": "document"} | named("d.json", document)]
    checking = contract(
        stage("shape", "sandbox", implementation="tfp-builtin/json-schema-check:1"),
        slots=["document_schema"],
        submission_requirements={"required_artifacts": [{"role": "document"}]},
        conformance_fixtures=[{"key": "wrong", "stage_key": "shape", "inputs": inputs, "expected_result": "verified"}],
    )
    root = {place + name: each for name, each in checking.items()}
    folder = template(root=root | {"fixtures/s.json": schema, "fixtures/d.json": document})
    with refused("invalid_package") as caught:
        registry.ingest(corpus(record(1)), folder)
    assert "expects verified, and gets refuted" in caught.value.message


SEALING = '{"slug": {{ id }}, "title": {{ title }}, "summary": "S", "sealing": POLICY}'.replace(
    "POLICY", json.dumps(sealing())
)


@pytest.mark.parametrize("place", ["", "template/"])
def test_no_value_is_quoted_where_a_slot_is_sealed(store, place):
    folder = template(
        root={place + name: each for name, each in sealed_contract().items()},
        problem=SEALING,
        statement="{{ {'a': 'Go.' * 12}[key] }} {{ key | slug }}",
        extra={"reference/labels.txt.j2": "{{ labels }}"},
    )
    good = {"id": "hush-1", "title": "T", "key": "a", "labels": "hush" * 8}
    bad = [
        {"id": "hush hush"},
        {"title": {"hush": 1}},
        {"key": "hush"},
        {"id": "b", "labels": "Go." * 12 + " a"},
        {"title": "U"},
    ]
    file = corpus(good, *(good | each for each in bad), b'{"labels": "hush" hush}', {"labels": "hush"})
    result = run("ingest", file, "--campaign", folder, code=1)
    reasons = [each["reason"] for each in rejects_in(store)]
    assert len(reasons) == 7
    assert "/slug" in reasons[0] and "has no field 'id'" in reasons[-1]
    # A warning may name the Problem that was published.
    told = "".join(line for line in result.out.splitlines() if not line.startswith("warning hush-1 "))
    assert "hush" not in told + result.err + str(rejects_in(store))


def test_bytes_that_another_campaign_seals_are_not_quoted(registry, store):
    registry.draft(sealed_problem(labels="hush" * 8 + "\n"))
    assert registry.ingest(corpus(record(1), record(2, "hush" * 8)), template()).counts["conflict"] == 1
    assert "hush" not in str(rejects_in(store))


SEALED_CONTRACT = sealed_contract()["verifier-contract.json"]
PINNING = '{"slug": {{ id }}, "title": "T", "summary": "S", KEY: "ID"}'
HIDDEN_SEALS = {
    "utf-16": {"extra": {"verifier-contract.json": json.dumps(SEALED_CONTRACT).encode("utf-16")}},
    "escaped": {"extra": {"verifier-contract.json": json.dumps(SEALED_CONTRACT).replace('"sealed"', '"\\u0073ealed"')}},
    "escaped pin": {"problem": PINNING.replace("KEY", '"verifier\\u005fcontract"')},
    "key from the record": {"problem": PINNING.replace("KEY", "{{ key }}")},
    "in a branch": {"problem": PINNING.replace("KEY", '{% if key %}"verifier_" "contract"{% endif %}')},
}


@pytest.mark.parametrize("files", HIDDEN_SEALS.values(), ids=HIDDEN_SEALS)
def test_a_seal_is_found_however_it_is_written(registry, files):
    registry.draft(sealed_problem())
    pin = registry.show(registry.ls().problems[0].slug).revision.verifier_contract_id
    extra = {"reference/labels.txt.j2": "{{ labels | slug }}"} | files.get("extra", {})
    folder = template(
        root={}, extra=extra, problem=files.get("problem", PINNING.replace("KEY", '"title2"')).replace("ID", pin)
    )
    with refused("invalid_package") as caught:
        registry.ingest(corpus(record(1, key="verifier_contract", labels="秘密")), folder)
    assert "秘密" not in caught.value.message


def test_records_are_quoted_where_the_pinned_contract_seals_nothing(registry, store):
    registry.draft(problem("lender", files=contract(slots=["source"]) | {"reference/source.txt": "a"}))
    pin = registry.show("lender").revision.verifier_contract_id
    pinning = PINNING.replace("KEY", '"verifier_contract"').replace("ID", pin)
    folder = template(root={}, problem=pinning, extra={"reference/source.txt.j2": "{{ id }}"})
    registry.ingest(corpus(record(1), b"broken"), folder)
    assert rejects_in(store)[0]["text"] == "broken"


def test_an_older_reject_that_quotes_a_sealed_record_is_withheld(registry, store, monkeypatch):
    folder = template(root=sealed_contract(), problem=SEALING, extra={"reference/labels.txt.j2": "{{ labels }}"})
    file = corpus(record(1, title="T", labels="x" * 40), {"labels": "hush"})
    with monkeypatch.context() as patched:
        patched.setattr("tfp_cas.reconcile.ingest.template.may_seal", lambda *_: False)
        registry.ingest(file, folder)
    assert "hush" in str(rejects_in(store))
    registry.fork(copy := store.parent / "copy")
    assert [each["line"] for each in rejects_in(copy)] == [2] and "hush" not in str(rejects_in(copy))
    registry.ingest(file, folder)
    assert [each["line"] for each in rejects_in(store)] == [2] and "hush" not in str(rejects_in(store))

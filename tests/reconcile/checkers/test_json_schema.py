import json

import pytest

from support.checking import BACKTRACKING, JSON_SCHEMA, with_fixtures
from support.containers import serving
from support.packages import write
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.package.implementations import BUILTIN_LIMITS

DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"
LETTERS = {"patternProperties": {r"^\p{L}+$": True}}


def list_of(kind):
    return {"$id": f"urn:{kind}", "$ref": "urn:list", "$defs": {"item": {"$dynamicAnchor": "item", "type": kind}}}


# One subschema, which means something else on each path to it.
ANY_LIST = {"$id": "urn:list", "items": {"$dynamicRef": "#item"}, "$defs": {"item": {"$dynamicAnchor": "item"}}}
TWO_LISTS = {"prefixItems": [list_of("string"), list_of("integer")], "$defs": {"list": ANY_LIST}}
CASES = {
    "a dynamic $ref, met": (TWO_LISTS, [["a"] * 1500, [1] * 1500], "verified"),
    "a dynamic $ref, not met": (TWO_LISTS, [["a"] * 1500, [1] * 1500 + ["a"]], "refuted"),
    "dollar is the very end": ({"pattern": "^a$"}, r'"a\n"', "refuted"),
    "a digit is ASCII": ({"pattern": r"^\d$"}, '"\u0663"', "refuted"),
    "a word character is ASCII": ({"pattern": r"^\w$"}, '"\u00e9"', "refuted"),
    "Unicode properties": ({"pattern": r"^\p{Lu}$"}, '"\u00c9"', "verified"),
    "named groups": ({"pattern": r"^(?<x>a)\k<x>$"}, '"aa"', "verified"),
    "a dot takes a whole character": ({"pattern": "^.$"}, '"\U0001f600"', "verified"),
    "Python's own syntax": ({"pattern": "(?P<x>a)"}, "1", "error"),
    "additional, matched": (LETTERS | {"additionalProperties": False}, {"\u00e9": 1}, "verified"),
    "additional, unmatched": (LETTERS | {"additionalProperties": False}, {"a\n": 1}, "refuted"),
    "unevaluated, matched": ({"allOf": [LETTERS], "unevaluatedProperties": False}, {"\u00e9": 1}, "verified"),
    "unevaluated, unmatched": ({"allOf": [LETTERS], "unevaluatedProperties": False}, {"a\n": 1}, "refuted"),
    "each pattern numbers its own groups": (
        {"patternProperties": {r"^(a)\1$": True, r"^(b)\1$": True}, "additionalProperties": False},
        {"bb": 1},
        "verified",
    ),
    "through a $ref to the root": (
        {"$schema": DRAFT_2020, "items": {"$ref": "#"}, "pattern": "^a$"},
        ["a\n"],
        "refuted",
    ),
    "a decimal multiple": ({"multipleOf": 0.01}, "19.99", "verified"),
    "no decimal multiple": ({"multipleOf": 0.01}, "19.991", "refuted"),
    "prefixItems": ({"prefixItems": [{"type": "string"}], "items": False}, ["a", 1], "refuted"),
    "format is an annotation": ({"format": "email"}, '"no"', "verified"),
    "a declared draft 7": (
        {"$schema": "http://json-schema.org/draft-07/schema#", "dependencies": {"a": ["b"]}},
        {"a": 1},
        "refuted",
    ),
    "the schema false": ("false", "1", "refuted"),
    "a 64-bit integer, exactly": ({"const": 2**63 + 1}, str(2**63 + 1), "verified"),
    "its neighbour": ({"const": 2**63 + 1}, str(2**63), "refuted"),
    "a BOM and CRLF": ({"type": "object"}, b"\xef\xbb\xbf{\r\n}\r\n", "verified"),
    "UTF-16": ({"type": "object"}, "{}".encode("utf-16"), "verified"),
    "NaN": ({}, "NaN", "refuted"),
    "a repeated key": ({}, '{"a": 1, "a": 2}', "refuted"),
    "half a surrogate pair": ({"pattern": "a"}, r'"\ud800"', "refuted"),
    "an empty file": ({}, "", "refuted"),
    "a schema that is no JSON": ("{", "1", "error"),
    "a schema that is no schema": ({"type": "text"}, "1", "error"),
    "a schema that is a list": ("[]", "1", "error"),
    "a $schema that is no URL": ({"$schema": "http://["}, "1", "error"),
    "a $ref to nothing": ({"$ref": "#/$defs/none"}, "1", "error"),
    "a $ref to itself": ({"$ref": "#"}, "1", "inconclusive"),
    "a document nested too deeply": ({}, "[" * 5000 + "]" * 5000, "inconclusive"),
}


def results_of(*cases):
    """A fixture that passes shows no evidence, so these expect what the builtin never finds."""
    with Registry(None) as registry:
        return registry.test(with_fixtures(JSON_SCHEMA, [(*case, "inconclusive") for case in cases])).conformance


def test_draft_2020_12_with_ecma_patterns():
    results = dict(zip(CASES, results_of(*(case[:2] for case in CASES.values())), strict=True))
    assert {name: each.actual for name, each in results.items()} == {name: case[2] for name, case in CASES.items()}
    assert [name for name, each in results.items() if "process ended" in (each.reason or "")] == []


def test_evidence_says_what_failed_and_where():
    schema = {"properties": {"a/b": {"items": {"anyOf": [{"type": "null"}, {"type": "integer", "minimum": 3}]}}}}
    wrong, broken, long = results_of((schema, {"a/b": [3, 1]}), ({}, '{\n"a": }'), ({"items": False}, [1] * 99999))
    [error] = wrong.evidence["errors"]
    assert (wrong.evidence["valid"], error["path"], error["keyword"]) == (False, "/a~1b/1", "minimum")
    assert error["schema_path"] == "/properties/a~1b/items/anyOf/1/minimum"
    assert broken.evidence["errors"][0]["message"].startswith("line 2, column 6")
    assert len(json.dumps(long.evidence)) < 1000


def test_a_ref_is_never_fetched(tmp_path):
    requests = []
    (tmp_path / "true.json").write_text("true")
    with serving(lambda request: requests.append(request.path) or (200, {}, b"true")) as host:
        results = results_of(({"$ref": f"http://{host}/s"}, "1"), ({"$ref": (tmp_path / "true.json").as_uri()}, "1"))
    assert [each.actual for each in results] == ["error", "error"]
    assert "none is ever fetched" in results[0].reason
    assert requests == []


@pytest.mark.usefixtures("short_deadline")
def test_a_pattern_that_backtracks_meets_the_deadline_and_the_next_fixture_still_runs():
    first, *_, last = results_of(BACKTRACKING, BACKTRACKING, ({}, "1"))
    assert (first.actual, first.reason) == ("inconclusive", "The checker reached its limit of 3 s.")
    assert last.actual == "verified"


def test_a_document_that_fills_memory_is_inconclusive(monkeypatch):
    monkeypatch.setattr(BUILTIN_LIMITS, "timeout_seconds", 300)
    [result] = results_of(({}, "[" + "[[]]," * 12_000_000 + "0]"))
    assert (result.actual, result.reason) == ("inconclusive", "The checker reached its limit of 1024 MB of memory.")


def test_a_module_in_the_current_folder_is_not_imported(tmp_path, storeless):
    write(tmp_path, {"regress.py": "open('ran', 'w')\n"})
    assert storeless.test(with_fixtures(JSON_SCHEMA, [({}, "1", "verified")])).ok
    assert not (tmp_path / "ran").exists()

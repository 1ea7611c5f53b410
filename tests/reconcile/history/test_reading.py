import json

import jsonschema
import msgspec
import pytest

from support.machine import shared
from support.packages import address, campaign, link, problem, reviewed, sealed_problem, sealing
from support.running import refused


def test_each_kind_of_revision_fits_the_specs_schema(registry):
    schema = json.loads(shared("spec/problem-revision.schema.json").read_bytes())
    validator = jsonschema.Draft202012Validator(schema, format_checker=jsonschema.FormatChecker())
    benchmark = {"metric_name": "m", "direction": "maximize"}
    independent = sealing(entries="independent", submission_closes_at="2098-01-01T00:00:00Z")
    problems = [
        problem("stored", files={"reference/source.txt": "x"}),
        problem("linked", files={"reference/source.link.json": link()}),
        sealed_problem("sealed", policy=independent, structure="BENCHMARK", benchmark=benchmark),
        sealed_problem("released", labels=b"other"),
    ]
    registry.draft(campaign(*problems, files=reviewed()))
    registry.draft(problem("stored", "Bare now.", revision_note="Why."))
    registry.unseal("released", confirm=registry.unseal("released").scope_hash, reason="Done.")
    for name in ("stored@1", "stored@2", "linked", "sealed", "released"):
        validator.validate(json.loads(msgspec.json.encode(registry.show(name).revision)))


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("other", "not_found"),
        ("sum@2", "not_found"),
        ("sum@0", "not_found"),
        ("\udce9", "not_found"),
        ("sum@x", "usage"),
    ],
)
def test_unknown_names(name, code, registry):
    registry.draft(problem())
    with refused(code):
        registry.show(name)


def test_ls_pages_and_filters(registry):
    registry.draft(campaign(*map(problem, "abc")))
    registry.draft(problem("lone"))
    first = registry.ls(campaign="maths", limit=2)
    rest = registry.ls(campaign="maths", limit=2, after=first.next)
    assert ([each.slug for each in first.problems + rest.problems], rest.next) == (["a", "b", "c"], None)
    with refused("not_found"):
        registry.ls(campaign="other")


def test_equal_bytes_are_stored_once(registry):
    shared_text = "x" * 10_000
    registry.draft(campaign(*(problem(slug, shared_text) for slug in "abc")))
    status = registry.status()
    assert (status.problems, status.revisions, status.objects, status.deduplicated_bytes) == (3, 3, 1, 20_000)
    assert registry.cat(address(shared_text)) == shared_text.encode()

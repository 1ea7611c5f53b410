"""What makes two things the same. These rules are part of the store format, so the hashes here must never change."""

import json

import msgspec
import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from support.machine import shared
from support.packages import (
    address,
    campaign,
    contract,
    link,
    problem,
    reviewed,
    sealed_problem,
    sealing,
    skill,
    stage,
    write,
)
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.model.canonical import canonical_json
from tfp_cas.reconcile.package.compile import compile_package
from tfp_cas.reconcile.package.file_tree import MappingTree
from tfp_cas.reconcile.package.strict_json import parse_json

lint = Registry(None).lint
BENCHMARK = {"metric_name": "m", "direction": "minimize", "baseline": 1e-7}


def compiled(files):
    package = compile_package(MappingTree(files))
    assert package.errors == []
    return package


def fingerprint(files):
    return compiled(files).problems[0].fingerprint


def sourced(name="source.txt", content="x", **fields):
    return problem(files=reviewed() | {f"reference/{name}": content}, **fields)


def scripted(script="pass\n", **fields):
    return problem(files=contract(stage("s", "sandbox", implementation="./c.py", **fields)) | {"c.py": script})


GOLDEN_PACKAGES = {
    "statement": problem(statement="Größe 翻译\u2028\x7f\n"),
    "benchmark": problem(structure="BENCHMARK", benchmark=BENCHMARK),
    "mechanisms and a binding": sourced(),
    "link": sourced("source.link.json", link(filename="p.pdf")),
    "sealing": sealed_problem(),
    "pins": problem(skills=["skv_0123456789"], verifier_contract="vct_0123456789"),
    "campaign": campaign(problem(files={"reference/source.txt": "x"}), files=reviewed()),
}
GOLDEN = {
    "statement": [
        "1c63ad5b7c482c5f326e4e4ced08b7a67f53895224ff1af09ea48568deb7c3ec",
        "sha256:860946e46a15491f12670d6eee540ced5bdac74d8cfd429e35bf984f65dc04cf",
    ],
    "benchmark": [
        "8a1d4f5e88ccf68600e8fe2d5ce72fc1cb44a300fc1c40eb10c83913ff0dbefe",
        "sha256:bccc1fb4aaca0af91b9e36681198f95735ea8ac3285364ebe2633b207da75e76",
    ],
    "mechanisms and a binding": [
        "a6fec76911a2b5eeded134742c9144d1ed3ce2f26acc5863d46da2cc411eccfd",
        "sha256:a505f1373aef71bea2955fba07944855e128611564827701c2613b148c4cd70e",
        "skv_483d6b5d101391735695c36a7760fb29",
        "rpt_44cc42d6fe599bb2027257bf2bf57a59",
        "vct_63a9e867566cb5839442f97cddb5fcae",
    ],
    "link": [
        "7994ab55f2d9b4de5effdc3a87e98b5eb303761995307566fa3a7b9b6b63809f",
        "sha256:fbed8003c02dcee1a56fd3b053a6ac13a1126768f69b47b57955dc0f9321c022",
        "skv_483d6b5d101391735695c36a7760fb29",
        "rpt_44cc42d6fe599bb2027257bf2bf57a59",
        "vct_63a9e867566cb5839442f97cddb5fcae",
    ],
    "sealing": [
        "0659b37a7723c1a2ba11ebe4356886c94f6029b17cc7cfd0d6027f7ed3da73fe",
        "sha256:b6282be9de90a825f03268b4183bb7dcc712dd52e2ed294715909e6eeb727c4c",
        "vct_d3ea3f47f46ee92df1aa4a9309bb585e",
        "vim_72f1abe28983c7733cde62146c9fea86",
    ],
    "pins": [
        "66af93326b4043a1e4c031959195f75e666a7686e15e78c6ecdd8561e824fc37",
        "sha256:d792b6bd250954b789b427fefc9dea200cc6e63abfda6f91f615335e39d8ec54",
    ],
    "campaign": [
        "a6fec76911a2b5eeded134742c9144d1ed3ce2f26acc5863d46da2cc411eccfd",
        "sha256:100d4e768000c257a146bb1ddd6c5f2f10a11860aee974b443e8fd5322ecf2bc",
        "skv_483d6b5d101391735695c36a7760fb29",
        "rpt_44cc42d6fe599bb2027257bf2bf57a59",
        "vct_63a9e867566cb5839442f97cddb5fcae",
    ],
}


@pytest.mark.parametrize("name", GOLDEN_PACKAGES)
def test_golden_hashes(name):
    package = compiled(GOLDEN_PACKAGES[name])
    assert [package.problems[0].fingerprint, package.plan_hash, *package.mechanisms] == GOLDEN[name]


@pytest.mark.parametrize("name", ["arrays", "french", "structures", "unicode", "values", "weird"])
def test_rfc_8785_vectors(name):
    given_text = shared(f"data/jcs/input/{name}.json").read_bytes()
    assert canonical_json(parse_json(given_text)) == shared(f"data/jcs/output/{name}.json").read_bytes()


def test_a_skill_digest_is_the_hash_of_its_canonical_listing():
    files = skill() | {"skills/careful/é/a.txt": "x"}
    listing = [
        {"path": path.removeprefix("skills/careful/"), "content_hash": address(text), "size_bytes": len(text)}
        for path, text in sorted(files.items())
    ]
    digest = address(rfc8785.dumps(listing))
    assert list(compiled(problem(files=files)).mechanisms) == ["skv_" + digest[7:39]]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (problem(), problem(statement="Solve sum. \n")),
        (
            problem(structure="BENCHMARK", benchmark=BENCHMARK),
            problem(structure="BENCHMARK", benchmark=BENCHMARK | {"unit": "s"}),
        ),
        (problem(files=skill()), problem(files=skill(body="Check once.\n"))),
        (problem(files=skill()), problem(files=skill(body="Check twice.\r\n"))),
        (problem(files=contract()), problem(files=contract(unknown=1))),
        (sourced(), sourced(content="y")),
        (sourced(), sourced("source.1.txt")),
        *(
            (sourced("source.link.json", link()), sourced("source.link.json", link(**change)))
            for change in (
                {"url": "https://example.org/b"},
                {"size_bytes": 7},
                {"media_type": "text/plain"},
                {"filename": "a"},
            )
        ),
        (sealed_problem(), sealed_problem(policy=sealing(sealed_until="2099-01-02T00:00:00Z"))),
    ],
)
def test_what_the_fingerprint_covers(one, other):
    assert fingerprint(one) != fingerprint(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *(
            (problem(), problem(**change))
            for change in ({"title": "T"}, {"summary": "S"}, {"priority_weight": 1}, {"revision_note": "N"})
        ),
        (scripted(), scripted("pass  # better\n")),
        (scripted(), scripted(limits={"memory_mb": 64})),
        (campaign(), campaign(description_md="")),
    ],
)
def test_what_changes_the_plan_but_no_fingerprint(one, other):
    one, other = compiled(one), compiled(other)
    assert [each.fingerprint for each in one.problems] == [each.fingerprint for each in other.problems]
    assert one.plan_hash != other.plan_hash


def test_to_pin_a_mechanism_is_the_same_as_to_author_it():
    authored = problem(files=skill() | contract())
    skill_id, contract_id = compiled(authored).mechanisms
    assert fingerprint(authored) == fingerprint(problem(skills=[skill_id], verifier_contract=contract_id))


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12).map(lambda text: f"x{text}")


@given(TEXT, TEXT, st.floats(0, 1), st.floats(-1e15, 1e15))
def test_the_quick_encodings_are_canonical_json(title, statement, weight, baseline):
    benchmark = BENCHMARK | {"baseline": baseline, "unit": title}
    files = sealed_problem(
        statement=statement, title=title, priority_weight=weight, structure="BENCHMARK", benchmark=benchmark
    )
    report, task = lint(files), compiled(files).problems[0].task
    assert report.plan_hash == address(rfc8785.dumps(json.loads(msgspec.json.encode(report.plan))))
    assert task == rfc8785.dumps(json.loads(task))


def test_many_cores_give_the_plan_that_a_mapping_gives(tmp_path):
    files = campaign(*(problem(f"p{n}", files={"reference/source.txt": str(n)}) for n in range(1500)), files=reviewed())
    assert lint(write(tmp_path / "large", files)) == lint(files)


@pytest.mark.parametrize("folder", ["a", "z"])
def test_the_plan_is_in_the_order_of_slugs_and_the_files_in_that_of_paths(folder):
    usual = campaign(problem("a"), problem("a-1"), problem("b"))
    files = {path.replace("problems/a/", f"problems/{folder}/"): data for path, data in usual.items()}
    package = compiled(files)
    assert [each.slug for each in package.plan.problems] == ["a", "a-1", "b"]
    assert package.plan_hash == address(rfc8785.dumps(msgspec.to_builtins(package.plan)))
    assert [blob.location for blob in package.files_in_order()] == sorted(files)

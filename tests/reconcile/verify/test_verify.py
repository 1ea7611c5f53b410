import os
import shutil

import pytest

from support.checking import JSON_SCHEMA, answer_file, asking_for, script
from support.machine import REPOSITORY
from support.packages import SECRET, campaign, contract, link, problem, sealing, stage, write
from support.running import refused, run

SHAPE = stage("shape", "sandbox", implementation=JSON_SCHEMA)
LISTS = {"reference/document_schema.json": {"type": "array"}}
LIST_INPUTS = script("finish(files=sorted(str(each) for each in pathlib.Path('/input').rglob('*.*')))")


def judged(*stages, slots=("document_schema",), **requirements):
    return contract(*stages, slots=slots, submission_requirements=asking_for("document", **requirements))


def scripted_stage(key, **fields):
    return stage(key, "sandbox", implementation="./checker.py", **fields)


@pytest.fixture
def right(tmp_path):
    return {"document": answer_file(tmp_path, "[]", "right.json")}


@pytest.fixture
def wrong(tmp_path):
    return {"document": answer_file(tmp_path, "{}", "wrong.json")}


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize(
    ("name", "role", "score"),
    [("json-extraction", "document", None), ("sat", "assignment", None), ("sealed-benchmark", "predictions", 0.875)],
)
def test_an_example_passes_tells_right_from_wrong_and_publishes(name, role, score, tmp_path):
    folder = shutil.copytree(REPOSITORY / "examples" / name, tmp_path / name)
    assert {each["passed"] for each in run("test", folder, "--json").json["conformance"]} == {True}
    right, wrong = sorted((folder / "answers").iterdir())
    report = run("verify", folder, "--artifact", f"{role}={right}", "--json").json
    assert (report["result"], report["score"]) == ("verified", score)
    report = run("verify", folder, "--artifact", f"{role}={wrong}", "--json", code=1).json
    assert (report["result"], report["error"]["code"]) == ("refuted", "check_failed")
    assert run("draft", folder, "--json").json["counts"]["create"] == 1


@pytest.mark.parametrize("kind", ["review", "external"])
def test_it_stops_at_a_refutation_or_at_a_stage_that_others_decide(storeless, right, wrong, kind):
    package = problem(files=judged(SHAPE, stage("others", kind), SHAPE | {"key": "again"}) | LISTS)
    report = storeless.verify(package, right)
    assert [each.result for each in report.stages] == ["verified", "pending", "not_reached"]
    assert (report.ok, report.result, [note.code for note in report.notes]) == (False, "pending", ["stopped"])
    report = storeless.verify(package, wrong)
    assert [each.result for each in report.stages] == ["refuted", "not_reached", "not_reached"]


def test_roles_media_types_and_sizes_are_checked_first(storeless, tmp_path):
    package = problem(files=judged(SHAPE, media_types=["application/json"], max_bytes=4) | LISTS)

    def complaints(**artifacts):
        report = storeless.verify(package, artifacts)
        assert (report.ok, report.result) == (False, None)
        return " ".join(error.message for error in report.errors)

    assert "Give --artifact document=FILE" in complaints()
    assert "Did you mean 'document'?" in complaints(documnet=answer_file(tmp_path, "[]", "a.json"))
    assert "this is text/plain" in complaints(document=answer_file(tmp_path, "[]"))
    assert "has 5 bytes" in complaints(document=answer_file(tmp_path, "[1,2]", "a.json"))
    assert storeless.verify(package, {"document": answer_file(tmp_path, "[12]", "A.JSON")}).ok
    with refused("not_found"):
        storeless.verify(package, {"document": tmp_path})


def test_evidence_is_held_to_its_schema(storeless, right):
    package = problem(files=judged(SHAPE | {"evidence_schema": {"required": ["pages"]}}) | LISTS)
    [result] = storeless.verify(package, right).stages
    assert (result.result, result.detail) == ("error", "/: 'pages' is a required property")


@pytest.mark.usefixtures("sandbox")
def test_a_stage_sees_only_its_own_slots_and_no_link(storeless, right):
    stages = scripted_stage("first", reference_keys=["one"]), scripted_stage("second", reference_keys=["two", "paper"])
    files = {"reference/one.txt": "1", "reference/two.csv": "2", "reference/paper.link.json": link()}
    package = problem(files=judged(*stages, slots=["one", "two", "paper"]) | files | {"checker.py": LIST_INPUTS})
    report = storeless.verify(package, right)
    assert [each.evidence["files"] for each in report.stages] == [
        ["/input/artifacts/document/right.json", f"/input/reference/{file}", "/input/summary.txt"]
        for file in ("one/one.txt", "two/two.csv")
    ]
    assert [(note.file, note.code) for note in report.notes] == [("reference/paper.link.json", "linked_slot")]


def test_it_stops_where_a_builtin_reads_a_link(storeless, right):
    report = storeless.verify(problem(files=judged(SHAPE) | {"reference/document_schema.link.json": link()}), right)
    assert report.result == "pending"
    assert "which is a link" in report.notes[0].message


@pytest.mark.usefixtures("sandbox")
def test_a_text_only_answer(tmp_path):
    requirements = asking_for("document") | {"accepts_text_only": True}
    checker = script("finish('verified' if open('/input/summary.txt').read() == 'z\u00e9ro' else 'refuted')")
    files = contract(scripted_stage("read"), submission_requirements=requirements) | {"checker.py": checker}
    write(tmp_path / "package", problem(files=files))
    assert "sum: verified" in run("verify", "package", "--summary", "z\u00e9ro").out
    assert "read (sandbox): refuted" in run("verify", "package", "--summary", "one", code=1).out
    assert "or only a --summary" in run("verify", "package", code=1).out
    assert "ROLE=FILE" in run("verify", "package", "--artifact", "answer.txt", code=2).err


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize(
    ("leak", "result"),
    [
        ("print(text); finish(score=0.5, **{text: text})", "verified"),
        ("raise ValueError(text)", "error"),
        ("finish(text)", "error"),
        ("finish(wrong=text)", "error"),
        ("while True: print(text * 99)", "inconclusive"),
    ],
)
def test_nothing_written_by_a_stage_that_saw_sealed_bytes_is_shown(storeless, right, leak, result):
    scoring = scripted_stage("score", reference_keys=["labels"], evidence_schema={"properties": {"wrong": False}})
    checker = script(f"text = open('/input/reference/labels/labels.csv').read()\n{leak}")
    files = judged(scoring, slots=[{"key": "labels", "sealed": True}]) | {"checker.py": checker}
    report = storeless.verify(problem(files=files | {"reference/labels.csv": SECRET}, sealing=sealing()), right)
    assert (report.result, report.stages[0].withheld) == (result, True)
    assert "label-" not in repr(report)


def test_a_sealed_file_given_as_the_answer_is_not_quoted(storeless, tmp_path):
    labels = '"label-7f3a"'
    terms = judged(
        SHAPE | {"reference_keys": ["document_schema"]}, slots=["document_schema", {"key": "labels", "sealed": True}]
    )
    package = problem(files=terms | LISTS | {"reference/labels.json": labels}, sealing=sealing())
    assert "label-0000" in repr(storeless.verify(package, {"document": answer_file(tmp_path, '"label-0000"')}))
    assert "label-" not in repr(storeless.verify(package, {"document": answer_file(tmp_path, labels)}))


def test_a_problem_of_a_campaign_is_named_by_slug_or_by_folder(storeless, tmp_path, right):
    objects = problem("objects", files={"reference/document_schema.json": {"type": "object"}})
    folder = write(tmp_path / "maths", campaign(problem("lists", files=LISTS), objects, files=judged(SHAPE)))
    assert storeless.verify(folder, right, problem="lists").result == "verified"
    assert storeless.verify(folder / "problems/objects", right).result == "refuted"
    with refused("usage"):
        storeless.verify(folder, right)
    with refused("not_found"):
        storeless.verify(folder, right, problem="list")


@pytest.mark.usefixtures("sandbox")
def test_a_pinned_contract_is_run_from_the_store(registry, right, wrong):
    authored = judged(SHAPE, scripted_stage("list")) | LISTS | {"checker.py": LIST_INPUTS}
    [contract_id] = registry.draft(problem(files=authored)).verifier_contract_ids
    pinning = problem("pinning", files=LISTS, verifier_contract=contract_id)
    assert [each.result for each in registry.verify(pinning, right).stages] == ["verified", "verified"]
    assert registry.verify(pinning, wrong).result == "refuted"


def test_a_problem_with_no_contract_is_not_verified(storeless):
    with refused("not_found"):
        storeless.verify(problem(), {})


def test_a_solver_s_file_in_the_home_folder_is_told_what_name_to_take(tmp_path):
    write(tmp_path, {"solver.out": "1 0"})
    arguments = "verify", REPOSITORY / "examples" / "sat", "--artifact", "assignment=~/solver.out"
    assert "as in solver.txt" in run(*arguments, env=os.environ | {"HOME": str(tmp_path)}, code=1).err

"""`verify SLUG[@N]`: an answer is judged from the store alone."""

import pytest

from support.checking import JSON_SCHEMA, answer_file, asking_for, script
from support.packages import SECRET, contract, problem, sealing, stage, write
from support.running import refused, run

SHAPE = stage("shape", "sandbox", implementation=JSON_SCHEMA, reference_keys=["document_schema"])
REQUIREMENTS = asking_for("document")


def expecting(kind):
    terms = contract(SHAPE, slots=["document_schema"], submission_requirements=REQUIREMENTS)
    return problem(files=terms | {"reference/document_schema.json": {"type": kind}})


def sealed(body):
    terms = contract(
        SHAPE,
        stage("score", "sandbox", implementation="./checker.py", reference_keys=["labels"]),
        SHAPE | {"key": "again"},
        slots=["document_schema", {"key": "labels", "sealed": True}],
        submission_requirements=REQUIREMENTS,
    )
    checker = script(f"text = open('/input/reference/labels/labels.csv').read()\n{body}")
    files = {"reference/document_schema.json": {}, "reference/labels.csv": SECRET, "checker.py": checker}
    return problem(files=terms | files, sealing=sealing())


@pytest.fixture
def answer(tmp_path):
    return {"document": answer_file(tmp_path, "[]", "answer.json")}


def results(report):
    return [each.result for each in report.stages]


def test_each_revision_keeps_its_inputs_and_a_folder_wins_over_a_slug(registry, answer, tmp_path):
    registry.draft(expecting("array"))
    registry.draft(expecting("object"))
    assert "sum@1: verified" in run("verify", "sum@1", "--artifact", "document=answer.json").out
    report = registry.verify("sum", answer)
    assert (report.revision_number, report.result) == (2, "refuted")
    write(tmp_path / "sum", expecting("array"))
    report = registry.verify("sum", answer)
    assert (report.revision_number, report.result) == (None, "verified")


def test_what_is_missing_or_private_is_not_found(registry, user, answer):
    registry.draft(expecting("array"))
    registry.draft(problem("bare"))
    for caller, name in [(user("guest"), "sum"), (registry, "sum@2"), (registry, "other"), (registry, "bare")]:
        with refused("not_found"):
            caller.verify(name, answer)


@pytest.mark.usefixtures("sandbox")
def test_only_a_manager_runs_the_protected_stages(registry, user, answer):
    registry.draft(sealed("finish()"))
    registry.visibility("sum", "listed")
    assert results(registry.verify("sum", answer)) == results(user("root", "admin").verify("sum", answer))
    assert results(registry.verify("sum", answer)) == ["verified"] * 3
    for guest in (user("guest"), user("guest", now="2999-01-01")):
        assert results(guest.verify("sum", answer)) == ["verified", "pending", "not_reached"]
        with refused("forbidden"):
            guest.verify("sum", answer, include_sealed=True)


@pytest.mark.usefixtures("sandbox")
def test_a_crash_on_sealed_data_is_explained_only_on_request(registry, answer):
    registry.draft(sealed("raise ValueError(text)"))
    arguments = "verify", "sum", "--artifact", "document=answer.json"
    assert "label-" not in run(*arguments, "--json", code=1).out
    assert "ValueError" in (shown := run(*arguments, "--include-sealed", code=1).out) and "label-" in shown


def saying(result):
    only = stage("check", "sandbox", implementation="./checker.py")
    files = contract(only, submission_requirements=REQUIREMENTS) | {"checker.py": script(f"finish({result!r})")}
    return problem(files=files)


@pytest.mark.usefixtures("sandbox")
def test_an_administrator_s_fix_judges_for_the_owner_and_not_for_one_who_pinned_the_contract(user, answer):
    ada, bob = user("ada", "author"), user("bob", "author")
    [contract_id] = ada.draft(saying("refuted")).verifier_contract_ids
    bob.draft(pinning := problem("pinning", verifier_contract=contract_id))
    user("root", "admin").draft(saying("verified"))
    assert ada.verify("sum", answer).result == "verified"
    assert bob.verify("pinning", answer).result == bob.verify(pinning, answer).result == "refuted"

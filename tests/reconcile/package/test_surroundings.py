"""A Problem's folder that sits inside a Campaign folder, given by itself."""

import shutil

import pytest

from support.packages import campaign, contract, problem, reviewed, skill, write
from support.running import refused
from tfp_cas.reconcile import Registry


def child(tmp_path, inner, root):
    return write(tmp_path / "maths", campaign(inner, files=root)) / "problems/sum"


@pytest.mark.parametrize(
    ("inner", "root", "lacks"),
    [
        (problem(), {}, "its place in the Campaign"),
        (problem(campaign="maths"), reviewed(), "the root's skills/ and the root's verifier-contract.json"),
        (problem(campaign="maths", files=skill("own")), reviewed(), "the root's verifier-contract.json"),
        (problem(campaign="maths", verifier_contract="vct_0123456789"), contract(), None),
        (problem(campaign="maths", files=reviewed()), reviewed(), None),
    ],
)
def test_lint_says_what_is_left_behind_and_gives_the_same_plan(tmp_path, inner, root, lacks):
    report = Registry(None).lint(child(tmp_path, inner, root))
    said = [note.message for note in report.notes if note.code == "inside_campaign"]
    assert [f"lacks {lacks}. " in message for message in said] == ([True] if lacks else [])
    assert report.plan_hash == Registry(None).lint(inner).plan_hash


def test_it_is_never_revised_to_lose_what_it_inherits(registry, tmp_path):
    folder = child(tmp_path, problem(), reviewed())
    registry.draft(folder.parents[1])
    with refused("invalid_package") as caught:
        registry.draft(folder)
    assert "part of a Campaign folder" in caught.value.message
    for report in (registry.diff(folder), registry.upload(folder)):
        assert (report.errors, report.notes) == (caught.value.errors, [])
    assert registry.show("sum").revision.revision_number == 1
    assert registry.draft(shutil.copytree(folder, tmp_path / "alone")).counts["revise"] == 1


def test_it_is_never_created_outside_its_campaign_but_may_be_revised_within_it(registry, tmp_path):
    folder = child(tmp_path, problem(), {})
    with refused("invalid_package"):
        registry.draft(folder)
    registry.draft(folder.parents[1])
    (folder / "statement.md").write_text("Add.")
    assert registry.draft(folder).counts["revise"] == 1
    assert registry.show("sum").problem.campaign == "maths"


def test_the_cause_comes_before_the_errors_that_follow_from_it(tmp_path):
    errors = Registry(None).lint(child(tmp_path, problem(files={"reference/source.txt": "1"}), reviewed())).errors
    assert [error.code for error in errors] == ["rule_violation", "binding_error"]
    assert "Name the Campaign's folder" in errors[0].message

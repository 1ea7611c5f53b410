"""A Problem's folder that sits inside a Campaign folder, given by itself."""

import pytest

from support.packages import campaign, contract, problem, reviewed, skill, write
from tfp_cas.reconcile import Registry

lint = Registry(None).lint


def child(tmp_path, inner, root):
    return write(tmp_path / "maths", campaign(inner, files=root)) / "problems/sum"


@pytest.mark.parametrize(
    ("inner", "root", "lost"),
    [
        (problem(), skill("shared"), "skills/"),
        (problem(campaign="maths"), reviewed(), "skills/ and verifier-contract.json"),
        (problem(campaign="maths", files=skill("own")), reviewed(), "verifier-contract.json"),
        (problem(files={"skills/README.md": "None yet."}), skill("shared"), "skills/"),
    ],
)
def test_losing_a_mechanism_is_refused_with_select_as_the_cure(tmp_path, inner, root, lost):
    (error,) = lint(child(tmp_path, inner, root)).errors
    assert error.code == "rule_violation"
    assert f"the Campaign's {lost}. " in error.message and "--select sum" in error.message


@pytest.mark.parametrize(
    ("inner", "root", "noted"),
    [
        (problem(), {}, True),
        (problem(campaign="maths", verifier_contract="vct_0123456789"), contract(), False),
        (problem(campaign="maths", files=reviewed()), reviewed(), False),
    ],
)
def test_a_folder_that_loses_no_mechanism_is_a_lone_problem(tmp_path, inner, root, noted):
    report = lint(child(tmp_path, inner, root))
    assert ("inside_campaign" in [note.code for note in report.notes]) == noted
    assert report.ok and report.plan_hash == lint(inner).plan_hash


def test_a_symlink_to_the_folder_publishes_nothing_either(registry, tmp_path):
    folder = child(tmp_path, problem(), reviewed())
    registry.draft(folder.parents[1])
    (tmp_path / "link").symlink_to(folder)
    assert [each.code for each in registry.diff(tmp_path / "link").errors] == ["rule_violation"]


def test_the_refusal_comes_before_the_errors_that_it_explains(tmp_path):
    report = lint(child(tmp_path, problem(files={"reference/source.txt": "1"}), reviewed()))
    assert [each.code for each in report.errors] == ["rule_violation", "binding_error"]

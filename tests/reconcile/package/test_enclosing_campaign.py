"""A Problem's folder that sits inside a Campaign folder, given by itself."""

import pytest

from support.packages import campaign, contract, problem, reviewed, skill, write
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


def test_diff_shows_the_revision_that_it_would_cause_beside_the_note(registry, tmp_path):
    folder = child(tmp_path, problem(), reviewed())
    registry.draft(folder.parents[1])
    report = registry.diff(folder)
    assert (report.reconciliation.counts["revise"], report.notes[0].code) == (1, "inside_campaign")


def test_the_note_comes_with_the_errors_that_it_explains(tmp_path):
    report = Registry(None).lint(child(tmp_path, problem(files={"reference/source.txt": "1"}), reviewed()))
    assert [each.code for each in report.errors + report.notes] == ["binding_error", "inside_campaign"]

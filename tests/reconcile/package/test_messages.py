"""A usual slip gets a message that names its cause."""

import pytest

from support.packages import campaign, contract, files_of, problem
from tfp_cas.reconcile import Registry


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (problem(files={"problem.json": "```json\n{}\n```\n"}), "Markdown code fence"),
        (problem(priority_weight="0.5"), "must be a number, written without quotes"),
        (problem(files={"skills/a/SKILL.md": "---\rname: a\rdescription: b\r---\r"}), "bare CR"),
        (files_of({"one/problem.json": "{}"}), "Name the folder that holds problem.json or campaign.json"),
    ],
)
def test_an_error_names_the_slip(files, said):
    assert said in Registry(None).lint(files).errors[0].message


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        (
            problem(files={"verifier_contract.json": contract()["verifier-contract.json"]}),
            " Did you mean 'verifier-contract.json'?",
        ),
        (problem(files={"references/source.txt": "1"}), " Did you mean 'reference'?"),
        (campaign(files={"Problems/sum/problem.json": "{}"}), " Did you mean 'problems'?"),
        (problem(files={"README.md": "1"}), ""),
    ],
)
def test_a_misspelt_optional_part_gets_the_nearest_name(files, advice):
    assert [note.message for note in Registry(None).lint(files).notes] == [f"This is not published.{advice}"]

"""Whatever a publication writes, each format of its diff has said."""

import json
import re

import msgspec
import pytest

from support.packages import SECRET, address, campaign, contract, problem, protocol, sealed_problem, skill, stage
from tfp_cas.cli.diff.markdown import markdown_of
from tfp_cas.cli.diff.text import render_text
from tfp_cas.server.diff_page.rendering import fragment_of


@pytest.fixture
def formats(capsys):
    def of(report):
        assert report.ok
        render_text(report)
        page = fragment_of(report)
        rows = json.loads(re.search(r'id="rows">(.*)</script>', page)[1])
        drawn = "\n".join("".join(line["parts"]) for cause in rows["causes"] for line in cause["lines"])
        return [capsys.readouterr().out, markdown_of(report), page + drawn, msgspec.json.encode(report).decode()]

    return of


def test_the_note_that_a_revision_publishes(registry, formats):
    registry.draft(problem())
    assert not any("Clearer" in text for text in formats(registry.diff(problem(title="T", revision_note="Clearer"))))
    files = problem(statement="Other.", revision_note="Clearer")
    assert all("Clearer" in text for text in formats(registry.diff(files)))
    registry.draft(files)
    assert all("Sorry" in text for text in formats(registry.revert("sum@1", dry_run=True, note="Sorry")))


@pytest.mark.parametrize("visibility", ["private", "unlisted", "listed"])
def test_who_sees_each_change(registry, formats, visibility):
    registry.draft(campaign(problem("a"), problem("hidden"), problem("same")))
    registry.visibility("maths", visibility, campaign=True)
    registry.visibility("hidden", "private")
    files = campaign(*(problem(slug, "Other.") for slug in ("a", "hidden", "new")), problem("same"), title="Sums")
    report, published = registry.diff(files), registry.draft(files)
    said = {each.slug: each.visibility for each in report.reconciliation.problems if each.action != "noop"}
    assert said == {each.slug: each.visibility for each in published.problems if each.action != "noop"}
    for text in formats(report)[:3]:
        assert ("sees the change at once: Campaign maths, a, new." in text) == (visibility != "private")


def test_a_protocol_and_a_fixture_that_a_contract_gains(registry, formats):
    check = stage("check", "sandbox", implementation="./checker.py")
    script = skill() | {"checker.py": "print(1)\n"}
    registry.draft(problem(files=contract(check) | script))
    answer = b"an example answer\n"
    artifact = {"role": "answer", "filename": "a.txt", "content_hash": address(answer), "size_bytes": len(answer)}
    fixture = {"key": "one", "stage_key": "check", "inputs": {"artifacts": [artifact]}, "expected_result": "verified"}
    gaining = contract(
        check,
        stage(review_protocol_id="./review-protocol.json"),
        conformance_fixtures=[fixture],
        submission_requirements={"required_artifacts": [{"role": "answer"}]},
    )
    for text in formats(registry.diff(problem(files=gaining | script | protocol() | {"fixtures/a.txt": answer}))):
        assert "an example answer" in text and "Read it" in text


def test_all_of_a_new_problem_but_its_sealed_files(registry, formats):
    files = sealed_problem(files=skill() | {"reference/source.txt": "An input.\n"})
    assert registry.diff(files).causes == []
    for report in (registry.diff(files, problem="exam"), registry.diff_packages(problem(), files, problem="exam")):
        for text in formats(report):
            for words in ("Solve exam.", "Title of exam", "SOLVE", "An input.", "Check twice.", "checked"):
                assert words in text
            assert SECRET[:10].decode() not in text


def test_a_proposal_of_a_new_problem_shows_its_decider_what_it_says(registry, user, formats):
    registry.draft(campaign(problem("a")))
    registry.visibility("maths", "listed", campaign=True)
    name = user("bo").propose(problem("new", "Buy my book.\n", campaign="maths")).proposal.id
    assert all("Buy my book." in text for text in formats(registry.diff_proposal(name)))


def test_someone_who_may_not_publish_is_told_before_they_try(registry, user):
    registry.draft(problem("other"))
    assert [each.code for each in user("bo").diff(problem()).notes] == ["may_not_publish"]
    assert registry.diff(problem()).notes == []

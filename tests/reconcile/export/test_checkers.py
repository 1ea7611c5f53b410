import os
import subprocess

import pytest

from support.packages import address, campaign, contract, problem, skill, stage
from support.running import refused, run


def checked(version, title="Checked"):
    script = {"checker.py": f"print({version})\n"}
    return contract(stage("run", "sandbox", implementation="./checker.py"), title=title) | script


def maths(slugs, version, **options):
    return campaign(*map(problem, slugs), files=checked(version), **options)


def batches(registry, folder, since, limit):
    """Each exported Problem's slug, with the checker that came with it."""
    found = []
    while since is not None:
        out = folder / f"{since}-{limit}".replace(":", "_")
        report = registry.export(out, since=since, limit=limit)
        for each in sorted(out.glob("problems/*")):
            found.append((each.name, next(out.rglob("checker.py")).read_text()))
        since = report.next
    return found


@pytest.mark.parametrize("limit", [None, 1, 2])
def test_since_carries_a_replaced_checker_to_each_problem_once(registry, tmp_path, limit):
    registry.draft(maths("abcd", 1))
    registry.draft(problem("unrelated", files=checked(1, "Other")))
    since = registry.status().operations
    registry.draft(maths("a", 2))
    registry.draft(maths("e", 3))
    registry.archive("b")
    assert sorted(batches(registry, tmp_path, since, limit)) == [(slug, "print(3)\n") for slug in "abcde"]
    assert batches(registry, tmp_path, registry.status().operations, limit) == []
    assert registry.export(tmp_path / "one", problem="c", since=since).problems_total == 1


def test_a_pinning_problem_is_exported_with_the_checker_that_judges_it(registry, user, tmp_path):
    [pin] = registry.draft(maths("a", 1)).verifier_contract_ids
    ada = user("ada", "author")
    ada.draft(campaign(problem("early", verifier_contract=pin), slug="pins"))
    since = registry.status().operations
    registry.draft(maths("a", 2))
    assert ada.export(tmp_path / "none", since=since).problems_total == 0
    assert ada.log("early").checker_changes == []
    ada.draft(campaign(problem("late", verifier_contract=pin), slug="pins"))
    for slug, version in (("early", 1), ("late", 2)):
        ada.export(tmp_path / slug, problem=slug)
        assert (tmp_path / slug / "checker.py").read_text() == f"print({version})\n"
        assert slug in [each.slug for each in ada.where_used(address(f"print({version})\n")).revisions]
    assert [each.slug for each in ada.where_used(address("print(1)\n")).revisions] == ["early"]
    with refused("conflict"):
        ada.export(tmp_path / "both", campaign="pins")


def test_log_shows_a_replaced_checker(registry):
    registry.draft(maths("ab", 1))
    registry.draft(maths("a", 2))
    registry.draft(campaign(problem("b", "Reworded."), files=checked(3)))
    changes = registry.log("b").checker_changes
    assert [(each.operation, each.revision_number) for each in changes] == [(3, 2), (2, 1)]
    lines = [line.strip().removeprefix("1 ") for line in run("log", "a").out.splitlines()]
    assert [line for line in lines if "print(" in line] == ["- print(2)", "+ print(3)", "- print(1)", "+ print(2)"]
    assert run("log").out.count("1 checker replaced, in stage run") == 2


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_an_exported_script_can_be_run(registry, tmp_path):
    registry.draft(problem(files=skill() | {"skills/careful/go": "#!/bin/sh\necho ran\n"}))
    registry.export(tmp_path / "out")
    assert subprocess.run([tmp_path / "out/skills/careful/go"], capture_output=True, check=True).stdout == b"ran\n"
    assert not os.access(tmp_path / "out/statement.md", os.X_OK)

import codecs

import msgspec
import pytest

from support.packages import campaign, contract, problem, sealed_contract, sealed_problem, skill
from support.running import refused
from tfp_cas.reconcile.decide import stored_seals

LABELS = "id,label\nr1,yes\nr2,no\nr3,no\n6f1c2b7e9a0d4c3b8e5f7a1d2c9b0e4f\n"
CRLF = LABELS.replace("\n", "\r\n")
RESAVED = {
    "CRLF": (LABELS, CRLF),
    "LF": (codecs.BOM_UTF8 + CRLF.encode(), LABELS),
    "BOM": (LABELS, codecs.BOM_UTF8 + LABELS.encode()),
    "UTF-16": (LABELS, CRLF.encode("utf-16")),
    "trailing space": (LABELS, LABELS.replace("\n", " \n")),
    "no final newline": (LABELS, LABELS.rstrip()),
    "large": (LABELS * 20_000, CRLF * 20_000),
}


def other(content):
    return problem("other", files=contract(slots=["source"]) | {"reference/source.txt": content})


def codes(registry, files):
    return [each.code for each in registry.diff(files).reconciliation.problems if each.action == "conflict"]


@pytest.mark.parametrize(("sealed", "public"), RESAVED.values(), ids=RESAVED)
def test_a_file_that_is_sealed_elsewhere_is_found_however_it_was_saved(registry, sealed, public):
    registry.draft(sealed_problem(labels=sealed))
    assert codes(registry, other(public)) == ["sealed_bytes_exposed"]
    with refused("conflict"):
        registry.draft(problem("other", files=skill() | {"skills/careful/labels.csv": public}))


def test_what_an_earlier_revision_sealed_is_found_among_text_until_it_is_released(registry):
    for labels in (LABELS, "second"):
        registry.draft(campaign(sealed_problem(labels=labels)))
    unsalted = "".join(LABELS.splitlines(keepends=True)[:-1])
    files = campaign(sealed_problem(labels="third"), problem("other", f"Last year:\n{unsalted}Go."))
    (entry,) = (each for each in registry.diff(files).reconciliation.problems if each.action == "conflict")
    assert entry.slug == "other" and "the labels of exam@1" in entry.reason
    assert codes(registry, campaign(sealed_problem(labels="third"), other("Something else. " * 5))) == []
    registry.unseal("exam@1", confirm=registry.unseal("exam@1").scope_hash, reason="Over.")
    assert codes(registry, files) == []


def test_nobody_learns_whether_a_guess_is_near_what_another_has_sealed(registry, user):
    ada, bo = user("ada", "author", "trusted"), user("bo", "author")
    ada.draft(sealed_problem(labels=LABELS))
    ada.draft(problem())
    ada.visibility("sum", "listed")
    assert codes(bo, other(CRLF)) == []
    guess = problem(statement=LABELS.replace("\n", " \n"))
    assert codes(ada, guess) == ["sealed_bytes_exposed"]
    name = bo.propose(guess).proposal.id
    assert not bo.diff_proposal(name).reconciliation.has_conflicts
    assert ada.diff_proposal(name).reconciliation.has_conflicts


QUOTED = f"Last year:\n{''.join(LABELS.splitlines(keepends=True)[:-1])}r4,yes\nr5,no\nGo."
LONG_LABELS = LABELS.replace("r3,no\n", "r3,no\nr4,yes\nr5,no\n")
RETITLED = sealed_contract()["verifier-contract.json"] | {"title": "Another"}
QUOTING = {
    "statement": campaign(problem("other", QUOTED)),
    "summary": campaign(problem("other", summary=QUOTED)),
    "Skill": campaign(problem("other"), files=skill(body=QUOTED)),
    "Campaign": campaign(problem("other"), description_md=QUOTED),
    "checker": problem("exam2", files=sealed_contract() | {"checker.py": f'"""\n{QUOTED}"""\n'}),
}


@pytest.mark.parametrize("place", QUOTING)
def test_what_another_package_sealed_is_found_among_text(registry, user, place):
    registry.draft(campaign(problem("other")))
    registry.draft(problem("exam2", files=sealed_contract()))
    registry.draft(sealed_problem(labels=LONG_LABELS, files={"verifier-contract.json": RETITLED}))
    report = registry.diff(QUOTING[place])
    assert {each.code for each in report.reconciliation.conflicts} == {"sealed_bytes_exposed"}
    assert b"r2,no" not in msgspec.json.encode(report)
    assert user("bo", "author").diff(problem("guess", QUOTED)).ok


def test_a_store_with_many_seals_is_not_searched_through(registry, monkeypatch):
    registry.draft(campaign(sealed_problem(labels=LONG_LABELS), sealed_problem("second", labels="two")))
    assert codes(registry, problem("other", QUOTED)) == ["sealed_bytes_exposed"]
    monkeypatch.setattr(stored_seals, "_SOUGHT_MAX_FILES", 1)
    assert codes(registry, problem("other", QUOTED)) == []

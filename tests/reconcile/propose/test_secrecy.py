"""A proposal publishes nothing until it is accepted, and tells its proposer nothing private."""

import msgspec

from support.packages import SECRET, address, campaign, problem, reviewed, sealed_problem
from support.proposals import refusal, scripted
from support.raw_store import addresses, damage
from tfp_cas.reconcile import Registry

WITH_A_FILE = problem(files=reviewed() | {"reference/source.txt": SECRET})


def told(error):
    return error.code, error.message, msgspec.json.encode(error.details).decode()


def test_another_users_private_slug_is_the_same_bare_conflict_whatever_it_holds(ada, bo, user):
    ada.draft(problem("plain"))
    ada.draft(sealed_problem("exam"))
    ada.draft(campaign(problem("child")))
    ada.archive("child")
    answers = set()
    for proposer in (bo, user("root", "admin")):
        for slug in ("plain", "exam", "child"):
            for files in (problem(slug), problem(slug, "Other.\n", structure="DISCOVERY"), sealed_problem(slug)):
                answers.add(tuple(each.replace(slug, "SLUG") for each in told(refusal(proposer.propose, files))))
    [(code, message, _)] = answers
    assert (code, "owned by another User" in message) == ("conflict", True)
    assert refusal(bo.propose, campaign(problem("new"))).reconciliation.problems[0].code == "foreign_owner"
    assert bo.proposals().proposals == []


def test_no_proposal_replaces_a_problem_that_ever_sealed_files(ada, bo):
    ada.draft(sealed_problem())
    ada.visibility("exam", "listed")
    assert refusal(bo.propose, problem("exam")).reconciliation.problems[0].code == "proposal_sealed"
    ada.draft(problem("exam"))
    assert refusal(bo.propose, problem("exam", "Other.\n")).reconciliation.problems[0].code == "proposal_sealed"


def test_a_sealed_package_is_refused_alike_whether_or_not_its_bytes_are_sealed(ada, bo, store):
    ada.draft(sealed_problem())
    before = addresses(store)
    right, wrong = (refusal(bo.propose, sealed_problem("mine", labels)) for labels in (SECRET, "another guess"))
    assert told(right) == told(wrong)
    assert addresses(store) == before


def test_a_copy_of_a_siblings_sealed_file_is_not_forgotten_once_saved(bo):
    leaking = problem("open", files=reviewed() | {"reference/source.txt": SECRET})
    name = bo.propose(campaign(leaking, sealed_problem()), select=["open"]).proposal.id
    assert bo.prepare_proposal(name).proposal.status == "incomplete"


def test_the_owners_private_problems_are_never_named(ada, bo):
    ada.draft(campaign(problem("one", files=scripted()), problem("hidden", "Secret task.\n", scripted())))
    ada.visibility("maths", "listed", campaign=True)
    ada.visibility("hidden", "private")
    error = refusal(bo.propose, campaign(problem("one", files=scripted("print('two')\n"))))
    twin = bo.propose(campaign(problem("guess", "Secret task.\n", scripted())))
    seen = [told(error), twin, bo.diff_proposal(twin.proposal.id)]
    assert b"hidden" not in msgspec.json.encode(seen).replace(b'"hidden":0,"hidden_causes"', b"")
    assert ada.diff_proposal(twin.proposal.id).reconciliation.warnings[0].of == "hidden"


def test_pending_bytes_are_neither_readable_nor_published(ada, bo, user, tmp_path):
    name = bo.propose(WITH_A_FILE).proposal.id
    cy = user("cy", "author")
    assert refusal(cy.cat, address(SECRET)).code == "not_found"
    assert cy.session.tables.mechanisms.is_empty()
    assert cy.draft(sealed_problem()).counts["create"] == 1
    assert SECRET.strip() not in msgspec.json.encode(ada.diff_proposal(name, problem="sum"))
    assert refusal(ada.proposal, name, save_to=tmp_path / "copy").code == "forbidden"
    assert refusal(ada.accept, name).reconciliation.problems[0].code == "sealed_bytes_exposed"


def test_gc_and_fork_keep_a_pending_proposal_and_gc_removes_a_declined_one(ada, bo, registry, store, tmp_path):
    name = bo.propose(WITH_A_FILE).proposal.id
    assert registry.gc().removed == []
    registry.fork(tmp_path / "copy")
    with Registry(tmp_path / "copy", user="ada") as copy:
        assert copy.accept(name).proposal.status == "accepted"
        assert copy.cat(address(SECRET)) == SECRET
    ada.decline(name, "No.")
    registry.gc()
    assert address(SECRET) not in addresses(store)
    assert registry.fsck().errors == []


def test_fsck_finds_damage_to_a_proposal_and_proposing_it_again_heals_it(ada, bo, registry, store):
    name = bo.propose(WITH_A_FILE).proposal.id
    damage(store, address(SECRET))
    assert [each.address for each in registry.fsck().errors] == [address(SECRET)]
    assert refusal(ada.accept, name).code == "corrupt_object"
    bo.propose(WITH_A_FILE)
    assert ada.accept(name).proposal.status == "accepted"
    assert registry.fsck().errors == []

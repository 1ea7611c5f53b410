"""A proposal's way from its files to a revision."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.packages import campaign, contract, problem, reviewed, stage, write
from support.proposals import refusal, scripted
from tfp_cas.reconcile import Registry, TfpCasError

BETTER = problem(statement="Add the two numbers.\n")
IMAGE = "docker.io/example/checker@sha256:" + "ab" * 32


def statuses(registry):
    return {each.id: each.status for each in registry.proposals().proposals}


def test_a_new_slug_becomes_private_work_and_proposing_again_updates_it(bo):
    first = bo.propose(problem("mine")).proposal
    second = bo.propose(problem("mine", "Again.\n")).proposal
    assert (first.status, second.status, second.id, second.revision_number) == ("prepared", "prepared", first.id, 2)
    shown = bo.show("mine").problem
    assert (shown.owner, shown.visibility) == ("bo", "private")
    assert refusal(bo.draft, problem("other")).code == "forbidden"


@pytest.mark.parametrize("decider", ["ada", "root"])
def test_accepting_keeps_the_owner_and_listing_and_credits_the_proposer(ada, bo, user, decider):
    user("root", "admin")
    deciding, name = user(decider), bo.propose(BETTER).proposal.id
    assert bo.show("sum").revision.revision_number == 1
    diff = deciding.diff_proposal(name)
    assert [line.text for line in diff.causes[0].delta.lines] == ["Solve sum.", "Add the two numbers."]
    accepted = deciding.accept(name, expect=diff.diff_id).proposal
    assert (accepted.status, accepted.decided_by, accepted.revision_number) == ("accepted", decider, 2)
    shown = bo.show("sum")
    assert (shown.problem.owner, shown.problem.visibility) == ("ada", "listed")
    assert (shown.created_by, shown.proposed_by) == (decider, "bo")
    assert deciding.accept(name).proposal == accepted
    assert ada.diff(BETTER).reconciliation.counts["noop"] == 1


def test_only_an_administrator_or_the_trusted_owner_decides(ada, bo, user, registry):
    name = bo.propose(BETTER).proposal.id
    assert refusal(bo.accept, name).code == refusal(bo.decline, name, "No.").code == "forbidden"
    seen = bo.diff_proposal(name)
    assert (seen.diff_id, seen.reconciliation.problems[0].rests_on) == (None, None)
    stranger = user("cy", "author", "trusted")
    registry.revoke("ada", "trusted")
    for each in (stranger, ada):
        assert statuses(each) == {}
        assert {refusal(act, name).code for act in (each.accept, each.diff_proposal, each.proposal)} == {"not_found"}


def test_an_untrusted_owner_proposes_to_an_administrator(ada, user, registry):
    registry.revoke("ada", "trusted")
    assert ada.diff(BETTER).reconciliation.problems[0].code == "revision_review_required"
    name = ada.propose(BETTER).proposal.id
    assert refusal(ada.accept, name).code == "forbidden"
    assert user("root", "admin").accept(name).proposal.revision_number == 2


@pytest.mark.parametrize(
    "move",
    [
        lambda ada: ada.draft(problem(statement="Changed.\n")),
        lambda ada: ada.draft(problem(title="A new title")),
        lambda ada: ada.archive("sum"),
        lambda ada: ada.visibility("sum", "private"),
    ],
)
def test_a_proposal_is_stale_once_the_problem_has_moved_on(ada, bo, move):
    name = bo.propose(BETTER).proposal.id
    move(ada)
    assert refusal(ada.accept, name).code == refusal(bo.diff_proposal, name).code == "stale_server_state"
    assert bo.proposal(name).proposal.stale
    assert ada.decline(name, "Out of date.").proposal.status == "declined"


def test_accepting_never_undoes_a_later_checker_fix(ada, bo):
    ada.draft(problem(files=scripted()))
    name = bo.propose(problem(statement="Clearer.\n", files=scripted())).proposal.id
    ada.draft(problem(files=scripted("print('fixed')\n")))
    assert refusal(ada.accept, name).code == "stale_server_state"


def test_a_pending_proposal_never_changes_under_its_reader(ada, bo):
    first = bo.propose(BETTER).proposal.id
    assert bo.propose(BETTER).proposal.id == first
    read = ada.diff_proposal(first).diff_id
    second = bo.propose(problem(statement="Something else.\n")).proposal.id
    assert statuses(ada) == {first: "superseded", second: "pending"}
    assert refusal(ada.accept, first).code == "conflict"
    assert refusal(ada.accept, second, expect=read).code == "stale_plan_hash"


def test_a_closed_proposal_stays_closed(ada, bo):
    declined = bo.propose(BETTER).proposal.id
    assert refusal(ada.decline, declined, " ").code == "usage"
    ada.decline(declined, "Too terse.")
    assert bo.proposal(declined).proposal.reason == "Too terse."
    withdrawn = bo.propose(BETTER).proposal.id
    assert refusal(ada.withdraw_proposal, withdrawn).code == "forbidden"
    bo.withdraw_proposal(withdrawn)
    assert [refusal(ada.accept, each).code for each in (declined, withdrawn)] == ["conflict", "conflict"]
    assert refusal(bo.propose, problem()).reconciliation.problems[0].code == "proposal_unchanged"


def test_of_rival_proposals_accepted_at_once_exactly_one_is_published(ada, user, store):
    names = [user(f"u{n}").propose(problem(statement=f"Version {n}.\n")).proposal.id for n in range(4)]

    def accept(name):
        with Registry(store, user="ada") as registry:
            try:
                return registry.accept(name).proposal.status
            except TfpCasError as error:
                return error.code

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(accept, names)) == ["accepted"] + ["stale_server_state"] * 3
    assert ada.show("sum").revision.revision_number == 2


def test_a_proposal_with_errors_is_kept_and_can_be_finished(ada, bo, user, tmp_path):
    report = bo.propose(write(tmp_path / "idea", problem(files={"statement.md": None, "notes.txt": "Say it better."})))
    name = report.proposal.id
    assert (report.error.code, report.proposal.status, report.proposal.slug) == ("invalid_package", "incomplete", "sum")
    assert statuses(ada) == statuses(user("root", "admin")) == {}
    assert bo.proposal(name, save_to=tmp_path / "back").errors == report.errors == bo.prepare_proposal(name).errors
    assert (tmp_path / "back" / "notes.txt").read_text() == "Say it better."
    assert refusal(bo.proposal, name, save_to=tmp_path / "back").code == "usage"
    bo.propose(BETTER)
    assert statuses(ada) == {name: "pending"}


def test_a_folder_that_holds_no_problem_is_not_kept(bo):
    assert refusal(bo.propose, {"diary.txt": "Private."}).code == "invalid_package"
    assert bo.proposals().proposals == []


def test_ideas_without_a_slug_do_not_overwrite_each_other(bo):
    names = [bo.propose({"statement.md": text}).proposal.id for text in ("One.", "Two.", "One.")]
    assert names[0] == names[2] != names[1]


def test_a_saved_proposal_goes_on_once_its_pin_exists(ada, bo, storeless):
    [pinned] = storeless.diff(problem("lender", files=contract())).reconciliation.new_mechanisms
    name = bo.propose(problem("mine", verifier_contract=pinned.id)).proposal.id
    assert bo.prepare_proposal(name).errors[0].code == "not_found"
    ada.draft(problem("lender", files=contract()))
    assert bo.prepare_proposal(name).proposal.status == "prepared"


def test_one_problem_of_a_campaign_leaves_the_rest_alone(ada, bo):
    ada.draft(campaign(problem("one"), problem("two"), files=reviewed()))
    ada.visibility("maths", "listed", campaign=True)
    edited = campaign(problem("one"), problem("two"), problem("three"), files=reviewed("Be quick.\n"), title="Mine now")
    assert refusal(bo.propose, edited).code == "usage"
    for slug in ("one", "three"):
        proposal = bo.propose(edited, select=[slug]).proposal
        assert proposal.status == "pending"
        ada.accept(proposal.id, expect=ada.diff_proposal(proposal.id).diff_id)
    problems = {ref.name: ref.value for ref in ada.session.tables.problems.scan(scope="maths")}
    assert {slug: each.revision.number for slug, each in problems.items()} == {"one": 2, "two": 1, "three": 1}
    assert {each.owner for each in problems.values()} == {"ada"}
    assert ada.session.tables.campaigns.value("maths").title == "Maths"


def test_a_broken_problem_of_a_campaign_is_kept_without_its_siblings(bo):
    files = campaign(problem("one", files={"statement.md": None}), problem("two"))
    name = bo.propose(files, select=["one"]).proposal.id
    assert [each.path for each in bo.proposal(name).files] == ["campaign.json", "problems/one/problem.json"]
    assert bo.propose(files, select=["two"]).proposal.status == "prepared"


def test_a_proposal_may_replace_its_own_checker_and_no_other(ada, bo):
    ada.draft(problem(files=scripted()))
    name = bo.propose(problem(files=scripted("print('two')\n"))).proposal.id
    assert ada.diff_proposal(name).checker_causes
    ada.draft(problem("twin", files=scripted()))
    assert refusal(ada.accept, name).reconciliation.problems[0].code == "checker_shared"
    ada.draft(problem("twin", files=scripted(title="Its own")))
    assert len(ada.accept(name).reconciliation.checker_changes) == 1


def test_a_root_checker_does_not_speak_for_the_campaign(ada, bo):
    ada.draft(campaign(problem("one"), problem("two"), files=scripted()))
    ada.visibility("maths", "listed", campaign=True)
    error = refusal(bo.propose, campaign(problem("one"), files=scripted("print('two')\n")))
    assert error.reconciliation.problems[0].code == "checker_shared"


def test_a_custom_image_needs_the_proposers_own_ability(ada, bo, registry):
    files = problem(files=contract(stage("check", "sandbox", implementation=IMAGE)))
    registry.grant("ada", "custom_verifier")
    assert bo.propose(files).proposal.status == "incomplete"
    registry.grant("bo", "custom_verifier")
    name = bo.propose(files).proposal.id
    registry.revoke("bo", "custom_verifier")
    assert refusal(ada.accept, name).code == "invalid_package"
    assert ada.session.tables.images.is_empty()
    registry.grant("bo", "custom_verifier")
    registry.revoke("ada", "custom_verifier")
    assert ada.accept(name).proposal.status == "accepted"
    assert not ada.session.tables.images.is_empty()


def test_proposals_count_against_the_quota_until_they_are_closed(ada, bo, registry):
    registry.set_quota("bo", 4500)
    name = bo.propose(problem(statement="Long. " * 300)).proposal.id
    assert refusal(bo.propose, problem("mine", "Longer. " * 250)).code == "quota_exceeded"
    ada.decline(name, "Too long.")
    assert bo.propose(problem("mine", "Longer. " * 250)).proposal.status == "prepared"
    assert refusal(bo.propose, problem("more", "Longest. " * 400)).code == "quota_exceeded"

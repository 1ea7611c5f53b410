"""Each row of the decision table, through a real store."""

import pytest

from support.packages import campaign, contract, problem, reviewed, skill, stage
from support.running import refused


def entry(registry, files):
    return registry.diff(files).reconciliation.problems[0]


def test_create_noop_update_and_revise(registry):
    assert entry(registry, problem()).action == "create"
    first = registry.draft(problem()).problems[0]
    assert entry(registry, problem()).action == "noop"

    update = entry(registry, problem(title="New", priority_weight=1))
    assert (update.action, [change.field for change in update.changes]) == ("update", ["title", "priority_weight"])
    assert registry.draft(problem(title="New")).problems[0].problem_revision_id == first.problem_revision_id

    revised = problem(statement="Other.", summary="Also new", revision_note="Why.")
    revise = entry(registry, revised)
    assert (revise.action, revise.next_revision_number, revise.current_revision_id) == (
        "revise",
        2,
        first.problem_revision_id,
    )
    registry.draft(revised)
    shown = registry.show("sum")
    assert (shown.problem.summary, shown.revision.statement_md, shown.revision.changelog_md) == (
        "Also new",
        "Other.",
        "Why.",
    )


def test_going_back_is_a_third_revision(registry):
    published = [registry.draft(problem(statement=text, revision_note="N")).problems[0] for text in "ABA"]
    assert [each.revision_number for each in published] == [1, 2, 3]
    assert len({each.problem_revision_id for each in published}) == 3
    assert registry.show("sum@1").revision.changelog_md is None


def test_another_users_problem_is_a_bare_conflict(registry, user):
    registry.draft(problem())
    found = entry(user("ada", "author"), problem())
    assert (found.action, found.reason) == ("conflict", "owned by another User")
    assert (found.problem_id, found.current_revision_id, found.changes, found.resolution) == (None,) * 4


@pytest.mark.parametrize("files", [campaign(problem("new")), problem("new", campaign="maths")])
def test_another_users_campaign_is_a_conflict(files, registry, user):
    registry.draft(campaign())
    reconciliation = user("ada", "author").diff(files).reconciliation
    assert [each.action for each in (reconciliation.campaign, *reconciliation.problems)] == ["conflict", "conflict"]
    assert reconciliation.campaign.campaign_id is None


def test_an_administrator_maintains_but_acquires_nothing(registry, user):
    registry.draft(campaign(problem("old")))
    admin, files = user("root", "admin"), campaign(problem("old", "Changed."), problem("new"), title="Renamed")
    reconciliation = admin.diff(files).reconciliation
    assert {each.rests_on for each in (reconciliation.campaign, *reconciliation.problems)} == {"admin"}
    admin.draft(files)
    for slug in ("old", "new"):
        assert (registry.show(slug).problem.owner, registry.show(slug).created_by) == ("local", "root")
    assert (registry.status().campaigns[0].owner, registry.log().operations[0].user) == ("local", "root")


def test_structure_and_campaign_never_change(registry):
    registry.draft(campaign(problem()))
    registry.draft(problem("lone"))
    assert "structure" in entry(registry, problem(structure="DISCOVERY")).reason
    assert "Campaign maths" in entry(registry, campaign(problem(), slug="other")).reason
    assert "no Campaign" in entry(registry, campaign(problem("lone"))).reason
    assert registry.draft(problem(statement="Naming none moves nothing.")).counts["revise"] == 1
    assert registry.show("sum").problem.campaign == "maths"


def test_an_archived_problem_is_a_noop_or_a_conflict(registry):
    registry.draft(problem())
    registry.archive("sum")
    assert entry(registry, problem()).action == "noop"
    for files in (problem(title="New"), problem(statement="New.")):
        assert (entry(registry, files).action, entry(registry, files).reason) == ("conflict", "it is archived")


def test_an_archived_campaign_takes_nothing_new(registry):
    registry.draft(campaign(problem()))
    registry.archive("maths", campaign=True)
    assert registry.draft(campaign(problem())).counts["noop"] == 1
    assert entry(registry, campaign(problem("new"))).action == "conflict"
    assert registry.diff(campaign(title="New")).reconciliation.campaign.action == "conflict"


def test_a_listed_problem_is_revised_only_by_the_trusted(registry, user):
    ada, admin, changed = user("ada", "author"), user("root", "admin"), campaign(problem(statement="New."))
    ada.draft(campaign(problem()))
    admin.visibility("maths", "listed", campaign=True)
    assert entry(ada, changed).reason == "revision_review_required"
    assert entry(ada, problem(statement="Alone.")).reason == "revision_review_required"
    assert entry(ada, campaign(problem(title="New"))).action == "update"
    assert entry(admin, changed).action == "revise"
    ada.visibility("sum", "unlisted")
    assert (entry(ada, changed).action, entry(ada, changed).rests_on) == ("revise", None)
    admin.visibility("sum", "inherit")
    registry.grant("ada", "trusted")
    assert (entry(ada, changed).action, entry(ada, changed).rests_on) == ("revise", "trusted")
    published = ada.draft(changed).problems[0]
    assert (published.visibility, published.listed_in_explore) == ("listed", True)


def test_only_the_written_fields_of_a_campaign_are_compared(registry):
    def action(**fields):
        return registry.draft(campaign(**fields)).campaign.action

    assert action(description_md="Long.") == "create"
    assert action(status="active") == "reuse"
    assert action(title="New") == "update"
    assert action(title="New", description_md="Long.") == "reuse"
    assert action(title="New", description_md="") == "update"


def test_a_batch_leaves_absent_problems_alone(registry):
    registry.draft(campaign(problem("a"), problem("b"), files=skill()))
    assert registry.draft(campaign(problem("a"), files=skill(body="New.\n"))).counts["revise"] == 1
    assert [(each.slug, each.revision_number) for each in registry.ls().problems] == [("a", 2), ("b", 1)]


def test_one_conflict_publishes_nothing(registry, user):
    user("ada", "author").draft(problem("taken"))
    before = registry.status()
    with refused("conflict") as caught:
        registry.draft(campaign(problem("free"), problem("taken"), files=reviewed()))
    assert caught.value.reconciliation.counts == {"create": 1, "revise": 0, "update": 0, "noop": 0, "conflict": 1}
    assert registry.status() == before


def test_possible_duplicates_are_live_problems_of_the_same_campaign(registry):
    def warned(*problems, **fields):
        return [(each.slug, each.of) for each in registry.diff(campaign(*problems, **fields)).reconciliation.warnings]

    a, b = problem("a", "Same."), problem("b", "Same.")
    assert warned(a, b) == [("b", "a")]
    registry.draft(campaign(b))
    assert warned(a) == warned(a, b) == [("a", "b")]
    assert warned(a, slug="other") == warned(a, problem("b", "Moved on.")) == []
    registry.draft(campaign(problem("b", "Moved on.")))
    assert warned(a) == []
    registry.draft(campaign(b))
    registry.archive("b")
    assert warned(a) == []


@pytest.mark.parametrize(
    ("files", "path"),
    [
        (problem(skills=["skv_0123456789"]), "/skills/0"),
        (problem(verifier_contract="vct_0123456789"), "/verifier_contract"),
        (problem(files=contract(stage(review_protocol_id="rpt_0123456789"))), "/stages/0/review_protocol_id"),
        (problem(campaign="absent"), "/campaign"),
    ],
)
def test_a_missing_pin_or_campaign_is_not_found(files, path, registry):
    with refused("invalid_package") as caught:
        registry.draft(files)
    assert [(error.path, error.code) for error in caught.value.errors] == [(path, "not_found")]


def test_a_pinned_contract_has_its_slots_checked(registry):
    [contract_id] = registry.draft(problem("a", files=contract(slots=["source"]))).verifier_contract_ids
    assert registry.draft(problem("a", verifier_contract=contract_id)).counts["noop"] == 1
    assert registry.diff(problem(verifier_contract=contract_id, files={"reference/source.txt": "x"})).ok
    [error] = registry.diff(problem(verifier_contract=contract_id, files={"reference/other.txt": "x"})).errors
    assert (error.file, error.code) == ("reference/other.txt", "binding_error")


def test_a_new_implementation_is_registered_and_revises_nothing(registry):
    def scripted(script):
        return problem(files=contract(stage("s", "sandbox", implementation="./c.py")) | {"c.py": script})

    first = registry.draft(scripted("pass\n"))
    assert [each.kind for each in registry.diff(scripted("0\n")).reconciliation.new_mechanisms] == [
        "verifier_implementation"
    ]
    second = registry.draft(scripted("0\n"))
    assert (second.counts["noop"], second.verifier_contract_ids) == (1, first.verifier_contract_ids)
    assert second.verifier_implementation_ids != first.verifier_implementation_ids
    assert not registry.diff(scripted("0\n")).reconciliation.has_changes


def test_a_note_left_from_the_last_revision_is_pointed_out(registry):
    registry.draft(problem(statement="A"))
    registry.draft(problem(statement="B", revision_note="Why B."))

    def codes(statement, note):
        return [each.code for each in registry.diff(problem(statement=statement, revision_note=note)).notes]

    assert codes("C", "Why B.") == ["stale_revision_note"]
    assert codes("C", "Why C.") == codes("B", "Why B.") == []

import pytest

from support.packages import campaign, contract, problem, stage
from support.running import refused

CUSTOM = problem(files=contract(stage("s", "sandbox", implementation="example.org/a/b@sha256:" + "ab" * 32)))


def test_a_contributor_may_do_all_but_publish(registry, user):
    ada = user("ada")
    upload = ada.upload(problem())
    assert ada.lint(problem()).ok and ada.diff(problem()).ok and upload.valid
    with refused("forbidden"):
        ada.draft(problem())
    with refused("forbidden"):
        ada.apply(upload.upload_id, upload.plan_hash)
    registry.grant("ada", "author")
    assert ada.draft(problem()).counts["create"] == 1


def test_a_custom_image_needs_its_own_ability(registry, user):
    ada = user("ada", "author")
    assert [error.code for error in ada.upload(CUSTOM).errors] == ["rule_violation"]
    with refused("forbidden"):
        ada.draft(CUSTOM)
    registry.grant("ada", "custom_verifier")
    assert ada.draft(CUSTOM).counts["create"] == 1


def test_grants_are_logged_and_only_operators_make_them(registry, user):
    with refused("forbidden"):
        user("ada", "author").grant("ada", "admin")
    user("root", "admin").revoke("ada", "author")
    latest = registry.log().operations[0]
    assert (latest.command, latest.user, latest.details) == (
        "user revoke",
        "root",
        {"name": "ada", "ability": "author"},
    )
    listed = {each.name: each.abilities for each in registry.users().users}
    assert listed == {"ada": [], "local": ["author", "custom_verifier", "trusted"], "root": ["admin"]}


@pytest.mark.parametrize(
    ("of_campaign", "of_problem", "effective"),
    [
        ("private", "inherit", "private"),
        ("private", "listed", "private"),
        ("unlisted", "listed", "unlisted"),
        ("listed", "inherit", "listed"),
        ("listed", "unlisted", "unlisted"),
        ("listed", "private", "private"),
    ],
)
def test_a_problem_restricts_its_campaigns_visibility(of_campaign, of_problem, effective, registry, user):
    registry.draft(campaign(problem()))
    registry.visibility("maths", of_campaign, campaign=True)
    registry.visibility("sum", of_problem)
    published = registry.draft(campaign(problem(statement="New."))).problems[0]
    assert (published.visibility, published.listed_in_explore) == (effective, effective == "listed")
    ada = user("ada")
    assert len(ada.ls().problems) == (effective == "listed")
    if effective == "private":
        with refused("not_found"):
            ada.show("sum")
    else:
        assert ada.show("sum").problem.visibility == effective


def test_only_managers_share_and_only_the_trusted_list(registry, user):
    ada, admin = user("ada", "author"), user("root", "admin")
    ada.draft(campaign(problem()))
    assert ada.visibility("maths", "unlisted", campaign=True).visibility == "unlisted"
    with refused("forbidden"):
        ada.visibility("maths", "listed", campaign=True)
    with refused("forbidden"):
        registry.visibility("sum", "private")
    ada.visibility("sum", "private")
    assert admin.visibility("maths", "listed", campaign=True).listed_in_explore
    with refused("forbidden"):
        ada.visibility("sum", "inherit")


def test_archiving_a_campaign_takes_its_problems_and_restoring_it_does_not(registry, user):
    registry.draft(campaign(problem("a"), problem("b")))
    registry.draft(problem("lone"))
    registry.visibility("maths", "listed", campaign=True)
    with refused("forbidden"):
        user("root", "admin").archive("maths", campaign=True)
    assert registry.archive("maths", campaign=True).archived_problems == 2
    assert not registry.show("a").problem.listed_in_explore
    with refused("conflict"):
        registry.restore("a")
    registry.restore("maths", campaign=True)
    assert registry.restore("a").listed_in_explore
    assert [(each.slug, each.status) for each in registry.ls().problems] == [
        ("a", "open"),
        ("b", "archived"),
        ("lone", "open"),
    ]
    assert not registry.restore("a").changed

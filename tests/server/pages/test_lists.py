"""Addresses, twins and paging."""

import msgspec
import pytest

from support.packages import campaign, problem, sealed_problem
from support.serving import numbered
from support.visiting import next_page, words


def test_a_twin_holds_the_commands_json(registry, visitor, listed):
    page = listed(problem("twin"))
    for tab, report in {"": registry.show, "/blame": registry.blame, "/leaderboard": registry.leaderboard}.items():
        expected = msgspec.json.decode(msgspec.json.encode(report("twin"))) | {"store": None}
        assert expected.items() <= visitor().page(f"{page}{tab}.json").json().items()


def test_pages_follow_one_another_and_keep_their_filters(user, visitor):
    author = user("many", "author")
    for package in (numbered(70, "first"), numbered(45, "second"), problem("zero")):
        author.draft(package)
    author.archive("first-0003")
    reader, address, slugs = visitor("many"), "/?owner=many", []
    while address:
        slugs += [each["slug"] for each in reader.page(address.replace("/", "/index.json", 1)).json()["problems"]]
        address = next_page(reader.page(address))
    assert slugs == ["zero", *(each.slug for each in author.ls(owner="many", status="open").problems[:-1])]
    assert "first-0003" in words(reader.page("/campaigns/first?status=archived"))
    assert "<mark>second-0044</mark>" in reader.page("/?q=SECOND-0044").text


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/nowhere", 404),
        ("/static/nothing.css", 404),
        ("/problems/%00", 404),
        ("/problems/%C3%A9", 404),
        ("/problems/odd@x", 400),
        ("/problems/odd@9", 404),
        ("/problems/odd/inputs/none", 404),
        ("/problems/odd/history?page=x", 400),
        ("/problems/odd/history?page=999999999999999", 200),
        ("/problems/odd/compare?from=7", 404),
        ("/problems/odd/submissions?after=none", 404),
        ("/problems/odd/release", 404),
        ("/?status=x", 400),
        ("/?after=%00%ff/%00&campaigns_after=%00&q=%ed%a0%80", 200),
        ("/?after=c1.999999999999999999/a&campaigns_after=999999999999999999.1", 200),
        ("/inbox?uploads_after=0.0&reviews_after=1.0&closed_after=%00", 200),
        ("/activity?before=-1", 400),
        ("/activity/99999999999999999999999", 404),
        ("/mechanisms/skv_none", 404),
        ("/inbox/uploads/none", 404),
        ("/inbox/proposals/none", 404),
        ("/consent?request=none", 403),
    ],
)
def test_odd_addresses(visitor, listed, address, status):
    listed(problem("odd"))
    visitor("local").page(address, status)


def test_a_solver_is_offered_only_what_they_may_do(visitor, listed):
    page = listed(sealed_problem("for-solvers", labels="Labels of its own, for solvers.\n"))
    solver, owner = visitor("only-solves"), visitor("local")
    for address, offer in [(f"{page}/history", "/activity/"), (page, "/release"), ("/inbox", "A ZIP to publish")]:
        assert offer in owner.page(address).text and offer not in solver.page(address).text


def test_the_proposer_is_credited(registry, user, visitor, listed):
    page = listed(problem("credited"))
    registry.accept(user("helper").propose(problem("credited", "Better.\n")).proposal.id)
    assert "Proposed byhelper" in words(visitor().page(page))
    assert "helper, accepted by local" in words(visitor().page(f"{page}/history"))


def test_a_revert_takes_a_note(registry, visitor, listed):
    listed(problem("noted"))
    page = listed(problem("noted", "Worse.\n"))
    owner, address = visitor("local"), f"{page}@1/revert"
    stale = owner.form(address, "revert")
    listed(problem("noted", "Worse still.\n"))
    assert "It was better before." in owner.submit(address, stale, 409, note="It was better before.").text
    owner.submit(address, "revert", note="It was better before.")
    assert registry.show("noted").revision.changelog_md == "It was better before."


def test_a_campaign_offers_early_release_only_of_something_sealed(user, visitor):
    author, reader = user("sealer", "author"), visitor("sealer")
    author.draft(campaign(problem("in-the-open"), slug="exams"))
    assert "early" not in words(reader.page("/campaigns/exams/manage"))
    author.draft(campaign(sealed_problem(), slug="exams"))
    assert "Release all its sealed inputs early" in words(reader.page("/campaigns/exams/manage"))
    reader.submit("/campaigns/exams/release", "release", reason="It is over.")
    assert "early" not in words(reader.page("/campaigns/exams/manage"))

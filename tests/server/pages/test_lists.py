"""Addresses, twins, paging, and the bound on what one page reads."""

import msgspec
import pytest

from support.packages import campaign, problem, skill
from support.raw_store import released_store
from support.serving import numbered
from support.visiting import next_page, words
from tfp_cas.cas.refs import Refs
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.history import walking
from tfp_cas.reconcile.history.exploring import PageFilters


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


@pytest.fixture
def own_store(tmp_path):
    with Registry.open(tmp_path / "own") as opened:
        yield opened


def test_a_page_stops_at_its_bound_and_goes_on_from_there(own_store, monkeypatch):
    monkeypatch.setattr(walking, "READ_AT_MOST", 100)
    own_store.draft(numbered(250))
    after, pages = "", []
    while after is not None:
        page = own_store.problems_page(PageFilters("maths-0249"), after=after)
        pages.append((len(page.problems), page.cut_short))
        after = page.next
    assert pages == [(0, True), (0, True), (1, False)]


def test_a_visitors_page_reads_no_problem_that_is_not_theirs_to_list(own_store, monkeypatch):
    own_store.draft(numbered(5))
    for slug in ("hidden", "once-listed", "shown"):
        own_store.draft(problem(slug))
    for slug, setting in [("shown", "listed"), ("shown", "private"), ("shown", "listed"), ("once-listed", "listed")]:
        own_store.visibility(slug, setting)
    own_store.visibility("once-listed", "private")
    assert own_store.fsck().ok
    read, decode = set(), Refs._decode

    def recording(refs, rows):
        read.update(row[0] for row in rows if refs.kind == "problem")
        return decode(refs, rows)

    monkeypatch.setattr(Refs, "_decode", recording)
    with own_store.as_user("stranger") as stranger:
        assert [each.slug for each in stranger.problems_page(PageFilters()).problems] == ["shown"]
    assert read == {"shown", "once-listed"}


def test_explore_reads_a_store_of_format_1_as_it_is_and_once_migrated(tmp_path):
    with Registry(released_store(tmp_path)) as old:
        listed = {each.slug: each.campaign for each in old.ls().problems}
        assert None in listed.values()
        for _ in range(2):
            assert {each.slug for each in old.problems_page(PageFilters()).problems} == set(listed)
            old.grant("someone", "author")


def test_what_uses_a_mechanism(own_store):
    receipt = own_store.draft(campaign(problem("with", files=skill()), problem("without")))
    assert [each.slug for each in own_store.users_of_mechanism(receipt.skill_version_ids[0]).problems] == ["with"]

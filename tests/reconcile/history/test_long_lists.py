"""The lists of the web pages: each page does bounded work, and together they leave nothing out."""

import pytest

from support.packages import campaign, problem, skill
from support.raw_store import released_store, sql
from support.running import refused
from support.serving import numbered
from tfp_cas.cas.refs import Refs
from tfp_cas.reconcile import PageFilters, Registry
from tfp_cas.reconcile.history import paging


@pytest.fixture
def little_work(monkeypatch):
    """A page reads about six records, three at a time."""
    monkeypatch.setattr(paging, "WORK_PER_PAGE", 6)
    monkeypatch.setattr(paging, "_BATCH_LENGTH", 3)


@pytest.fixture
def read(monkeypatch):
    """The kind and name of each record that is read from here on."""
    names, decode = [], Refs._decode

    def recording(refs, rows):
        names.extend((refs.kind, row[0]) for row in rows)
        return decode(refs, rows)

    monkeypatch.setattr(Refs, "_decode", recording)
    return names


def pages_of(page_after):
    pages = [page_after(after="")]
    while pages[-1].next:
        assert len(pages) < 100
        pages.append(page_after(after=pages[-1].next))
    return pages


def problem_pages(registry, text="", campaign=None, **filters):
    return pages_of(lambda after: registry.problems_page(PageFilters(text, **filters), campaign=campaign, after=after))


def slugs(pages):
    return [each.slug for page in pages for each in page.problems]


def test_the_pages_hold_just_what_ls_lists(either_store, little_work):
    with Registry.open(either_store) as owner:
        owner.grant("bo", "author")
        owner.grant("bo", "trusted")
        with owner.as_user("bo") as bo:
            for number in range(8):
                author = bo if number % 4 == 0 else owner
                author.draft(numbered(1 + number % 3 * 4, f"c{number}"))
                author.draft(problem(f"lone-{number}"))
                for setting in ["listed", "private", "listed", "unlisted"][: number % 5]:
                    author.visibility(f"lone-{number}", setting)
                    author.visibility(f"c{number}", setting, campaign=True)
            owner.visibility("c1-0002", "unlisted")
            owner.draft(problem("lone-3", "Revised since it was listed.\n"))
            for reader in (owner, bo):
                listed = reader.ls().problems
                for text in ("", "title of"):
                    assert sorted(slugs(problem_pages(reader, text))) == [each.slug for each in listed]
                assert slugs(problem_pages(reader, campaign="c1")) == [f"c1-000{n}" for n in range(5)]
                pages = pages_of(lambda after, by=reader: by.campaigns_page(PageFilters(), after=after))
                found = sorted(each.slug for page in pages for each in page.campaigns)
                assert len(pages) > 1 and found == [each.slug for each in reader.status().campaigns]


def test_a_page_reads_only_so_much_of_any_list(registry, little_work, read):
    registry.draft(numbered(30))
    for number in range(30):
        registry.draft(numbered(1, f"c{number}"))
        registry.draft(problem(f"lone-{number}"))
        registry.apply(**_uploaded(registry, problem(f"sent-{number}")))
    with registry.as_user("stranger") as stranger:
        for page in (
            lambda: registry.problems_page(PageFilters(archived=True)),
            lambda: registry.problems_page(PageFilters(archived=True), campaign="maths"),
            lambda: stranger.problems_page(PageFilters()),
            lambda: stranger.campaigns_page(PageFilters()),
            lambda: registry.inbox().uploads,
        ):
            read.clear()
            assert page().cut_short and len(read) < 15


def _uploaded(registry, files):
    saved = registry.upload(files)
    return {"upload_id": saved.upload_id, "plan_hash": saved.plan_hash}


def test_the_inbox_finds_an_upload_behind_published_ones(registry, little_work):
    waiting = registry.upload(problem("waiting")).upload_id
    for number in range(7):
        registry.apply(**_uploaded(registry, problem(f"sent-{number}")))
    pages = pages_of(lambda after: registry.inbox(uploads=after).uploads)
    assert pages[0].cut_short and [each.upload_id for page in pages for each in page.items] == [waiting]


def test_a_visitors_page_reads_no_problem_that_is_not_theirs_to_list(registry, read):
    registry.draft(numbered(5))
    for slug in ("hidden", "once-listed", "shown"):
        registry.draft(problem(slug))
    for slug, setting in [("shown", "listed"), ("shown", "private"), ("shown", "listed"), ("once-listed", "listed")]:
        registry.visibility(slug, setting)
    registry.visibility("once-listed", "private")
    assert registry.fsck().ok
    read.clear()
    with registry.as_user("stranger") as stranger:
        assert slugs(problem_pages(stranger)) == ["shown"]
    assert {name for kind, name in read if kind == "problem"} == {"shown", "once-listed"}


def test_a_search_of_a_large_store_goes_in_steps_and_misses_nothing(either_store, read):
    with Registry.open(either_store) as owner, owner.as_user("stranger") as stranger:
        owner.draft(numbered(4100))
        owner.draft(campaign(problem("maths-0007", "A needle.\n"), problem("maths-4000", "A needle too.\n")))
        first = owner.problems_page(PageFilters("maths-409"))
        assert (first.problems, first.cut_short, first.percent) == ([], True, 33)
        # It changes behind the search, and is found ahead of it.
        owner.draft(campaign(problem("maths-0001", "See maths-409.\n")))
        rest = pages_of(lambda after: owner.problems_page(PageFilters("maths-409"), after=after or first.next))
        assert slugs(rest) == [*(f"maths-409{n}" for n in range(10)), "maths-0001"]
        read.clear()
        assert slugs(pages := problem_pages(owner, "NEEDLE")) == ["maths-0007", "maths-4000"]
        assert len(pages) == 1 and len(read) < 15
        assert len(set(slugs(problem_pages(owner, "solve maths-00", campaign="maths")))) == 98
        # What a stranger's search reads does not depend on what private work says.
        read.clear()
        assert slugs(problem_pages(stranger, "solve")) == [] and "problem" not in dict(read)
        owner.visibility("maths", "listed", campaign=True)
        owner.visibility("maths-4000", "private")
        assert slugs(problem_pages(stranger, "needle")) == ["maths-0007"]


def test_a_place_does_not_tell_how_much_others_have_written(tmp_path, little_work):
    places = set()
    for others in (1, 5):
        with Registry.open(tmp_path / str(others)) as owner, owner.as_user("bo") as bo:
            owner.draft(numbered(others, "hidden"))
            owner.grant("bo", "author")
            bo.draft(problem("lone"))
            bo.draft(numbered(9))
            places.add(tuple(page.next for page in problem_pages(bo)))
    assert len(places) == 1 and len(places.pop()) > 1


@pytest.mark.parametrize(
    ("damage", "campaign"),
    [
        ("DELETE FROM refs WHERE name = 'maths-0002'", "maths"),
        ("DELETE FROM refs WHERE name = 'maths-0019'", "maths"),
        ("DELETE FROM refs WHERE name = 'maths'", None),
        ("DELETE FROM tag_keys_recent", None),
    ],
)
def test_a_lost_entry_is_reported(registry, store, little_work, damage, campaign):
    registry.draft(numbered(20))
    registry.draft(problem("lone"))
    sql(store, damage)
    with Registry.open(store) as damaged, refused("corrupt_object"):
        problem_pages(damaged, campaign=campaign)


def test_a_store_of_format_1_is_listed_as_it_is_and_once_migrated(tmp_path, little_work):
    with Registry(released_store(tmp_path)) as old:
        listed = {each.slug: each.campaign for each in old.ls().problems}
        assert None in listed.values()
        for _ in range(2):
            assert sorted(slugs(problem_pages(old))) == list(listed)
            assert old.campaigns_page(PageFilters()).campaigns
            old.grant("someone", "author")


def test_a_clone_is_searched_after_a_pull_has_removed_work(registry, user):
    registry.draft(numbered(2100))
    registry.draft(problem("lone"))
    registry.visibility("lone", "listed")
    registry.visibility("maths", "listed", campaign=True)
    user("bo").clone("copy")
    with Registry.open("copy") as copy:
        assert len(copy.search("solve").problems) == 2101
        registry.visibility("maths", "private", campaign=True)
        copy.pull()
        assert [each.slug for each in copy.search("solve").problems] == slugs(problem_pages(copy, "solve")) == ["lone"]


def test_what_uses_a_mechanism(registry):
    receipt = registry.draft(campaign(problem("with", files=skill()), problem("without")))
    assert slugs([registry.users_of_mechanism(receipt.skill_version_ids[0])]) == ["with"]

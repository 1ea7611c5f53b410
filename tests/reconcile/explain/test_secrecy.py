"""Sealed bytes and other users' private work appear in no format."""

import msgspec
import pytest

from support.packages import SECRET, address, campaign, contract, link, problem, sealed_problem, sealing, skill
from support.running import refused
from tfp_cas.cli.diff.markdown import markdown_of
from tfp_cas.cli.diff.text import render_text
from tfp_cas.reconcile import Registry
from tfp_cas.server.diff_page.rendering import page_of

OTHER_SECRET = SECRET.replace(b"91bc", b"55aa")


@pytest.fixture
def written(capsys):
    """A report in all four formats."""

    def write(report):
        render_text(report, list_all=True)
        return [capsys.readouterr().out, markdown_of(report), page_of(report), msgspec.json.encode(report).decode()]

    return write


@pytest.fixture
def assert_hidden(written):
    def check(report, *secrets):
        for text in written(report):
            assert "7f3a," not in text and "label-" not in text
            assert all(address(each) in text for each in secrets)

    return check


def open_problem(slug="exam", labels=b"public\n"):
    return problem(slug, files=contract(slots=["labels"]) | {"reference/labels.csv": labels})


def test_the_same_edit_to_an_open_file_is_quoted(registry, written):
    registry.draft(open_problem(labels=SECRET))
    assert all("7f3a," in text for text in written(registry.diff(open_problem(labels=OTHER_SECRET))))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (sealed_problem(), sealed_problem(labels=OTHER_SECRET)),
        (sealed_problem(), open_problem(labels=OTHER_SECRET)),
        (open_problem(labels=OTHER_SECRET), sealed_problem()),
        (sealed_problem(), problem("exam")),
        (problem("exam"), sealed_problem()),
    ],
    ids=["both", "before", "after", "removed", "added"],
)
def test_a_file_sealed_on_either_side(registry, assert_hidden, before, after):
    with Registry(None) as nowhere:
        assert_hidden(nowhere.diff_packages(before, after, problem="exam"), SECRET)
    registry.draft(before)
    assert_hidden(registry.diff(after), SECRET)
    assert_hidden(registry.diff(after, problem="exam"), SECRET)
    registry.draft(after)
    assert_hidden(registry.diff_revisions("exam@1", "exam@2"), SECRET)
    assert b"label-" not in msgspec.json.encode(registry.log("exam"))


def test_a_simulated_date_shows_nothing(registry, user, assert_hidden):
    registry.draft(sealed_problem())
    assert_hidden(user("local", now="2100-01-01").diff(open_problem()), SECRET)


def test_a_pinned_contract_seals_its_slot_and_only_that(registry, assert_hidden):
    [pinned] = registry.draft(sealed_problem("maker", labels=b"made up")).verifier_contract_ids

    def package(labels, source, **fields):
        files = {"reference/labels.csv": labels, "reference/source.txt": source}
        return problem("exam", files=files, verifier_contract=pinned, **fields)

    before, after = package(SECRET, "one", sealing=sealing()), package(OTHER_SECRET, "two", sealing=sealing())
    with Registry(None) as nowhere:
        assert_hidden(nowhere.diff_packages(before, after), SECRET, OTHER_SECRET)
    assert_hidden(registry.diff_packages(package(SECRET, "one"), package(OTHER_SECRET, "two")))
    registry.draft(before)
    for report in (registry.diff_packages(before, after), registry.diff(after)):
        assert_hidden(report, SECRET, OTHER_SECRET)
        assert [cause.delta.kind for cause in report.causes] == ["sealed", "text"]


def test_a_forgotten_sealing_block_under_a_pinned_contract_quotes_nothing(registry, assert_hidden):
    [pinned] = registry.draft(sealed_problem("maker", labels=b"made up")).verifier_contract_ids
    registry.draft(open_problem())
    report = registry.diff(problem("exam", files={"reference/labels.csv": SECRET}, verifier_contract=pinned))
    assert not report.ok
    assert_hidden(report)


@pytest.mark.parametrize("secret", [SECRET, SECRET.replace(b"\n", b"\r\n")], ids=["LF", "CRLF"])
@pytest.mark.parametrize("place", ["statement.md", "reference/labels.csv", "skills/careful/notes.txt"])
def test_bytes_that_something_else_seals(registry, user, assert_hidden, place, secret):
    before = open_problem("mine") | {path: text.encode() for path, text in skill().items()}
    after = before | {place: secret}
    with Registry(None) as nowhere:
        assert_hidden(nowhere.diff_packages(campaign(before, sealed_problem(labels=secret)), campaign(after)))
    registry.draft(before)
    user("ada", "author").draft(sealed_problem(labels=secret))
    assert_hidden(registry.diff_packages(before, after))
    assert_hidden(registry.diff(after, problem="mine"))


def test_a_link_cannot_be_used_to_read_another_users_object(registry, user, assert_hidden):
    registry.draft(open_problem(labels=SECRET))
    ada = user("ada", "author")
    ada.draft(open_problem("mine"))
    linking = problem("mine", files=contract(slots=["labels"]) | {"reference/labels.link.json": link(SECRET)})
    assert_hidden(ada.diff(linking))
    ada.draft(linking)
    assert_hidden(ada.diff(open_problem("mine")))


def test_a_conflict_with_another_user_shows_only_slug_action_and_reason(registry, user, written):
    registry.draft(problem(statement="Private words.\n", title="Private title"))
    ada = user("ada", "author")
    report = ada.diff(problem(), problem="sum")
    [entry] = msgspec.to_builtins(report.reconciliation.problems)
    assert entry == {"slug": "sum", "action": "conflict", "code": "foreign_owner", "reason": "owned by another User"}
    assert report.problem is None and not any("Private" in text for text in written(report))
    with refused("not_found"):
        ada.diff_revisions("sum@1", "sum@1")


def test_a_shared_mechanism_does_not_name_its_first_authors_folder(registry, user, written):
    registry.draft(campaign(problem("takeover-plan", files=skill())))
    ada = user("ada", "author")
    ada.draft(problem(files=skill()))
    report = ada.diff(problem())
    assert report.causes[0].file == "skills/careful"
    assert not any("takeover" in text for text in written(report))

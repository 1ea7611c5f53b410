"""`log`, `blame`, `--at`, and the filters of `ls`."""

import pytest

from support.history import changed_lines, last_operation, maths
from support.packages import campaign, problem, sealed_problem
from support.running import refused
from tfp_cas.cas.refs import Refs
from tfp_cas.reconcile import Registry


def test_a_problems_log_has_every_kind_of_change(user):
    ada, root = user("ada", "author"), user("root", "admin", now="2031-02-03")
    ada.draft(maths())
    root.draft(maths(fields={"a": {"title": "New"}}))
    ada.draft(maths(script="print(2)\n", fields={"a": {"title": "New"}}))
    ada.visibility("maths", "unlisted", campaign=True)
    ada.visibility("a", "private")
    ada.visibility("maths", "private", campaign=True)
    ada.draft(maths("Check once.\n", "print(3)\n"))
    ada.archive(["a", "b"])
    ada.restore("a")
    log = ada.log("a")
    assert [(each.kind, [change.field for change in each.changes]) for each in reversed(log.events)] == [
        ("create", []),
        ("update", ["title"]),
        ("checker", ["checker"]),
        ("visibility", ["visibility"]),
        ("visibility", ["visibility"]),
        ("revise", ["skills", "title", "checker"]),
        ("archive", ["status"]),
        ("restore", ["status"]),
    ]
    retitled = log.events[-2]
    assert (retitled.user, retitled.at, retitled.changes[0].after) == ("root", "2031-02-03T00:00:00Z", "New")
    assert [each.revision_number for each in log.checker_changes] == [2, 1]
    assert ada.show("a").last_change == log.events[0]


def test_an_early_release_is_an_event(registry):
    registry.draft(sealed_problem())
    registry.unseal("exam", confirm=registry.unseal("exam").scope_hash, reason="Over.")
    assert [each.kind for each in registry.log("exam").events] == ["unseal", "create"]


def test_a_limit_reads_only_that_much_history(registry, monkeypatch):
    for number in range(40):
        registry.draft(problem(statement=f"Revision {number}.\n"))
    read, at_version = set(), Refs.at_version
    monkeypatch.setattr(Refs, "at_version", lambda table, version: read.add(version) or at_version(table, version))
    log = registry.log("sum", limit=2)
    assert ([each.revision_number for each in log.revisions], len(log.events), log.has_more) == ([40, 39], 2, True)
    assert 0 < len(read) <= 4


def test_an_operation_is_explained_as_its_diff_was(registry):
    registry.draft(maths(slugs="abc"))
    edited = maths("Check once.\n", "print(2)\n", "abcd", {"b": {"statement": "Other.\n"}}, summary="More sums.")
    diff = registry.diff(edited)
    registry.draft(edited)
    log = registry.log(operation=2)
    assert log.reconciliation.counts == diff.reconciliation.counts
    assert log.reconciliation.checker_changes == diff.reconciliation.checker_changes
    for name in ("causes", "campaign_causes", "checker_causes"):
        logged, expected = getattr(log, name), getattr(diff, name)
        assert [(each.file, each.count) for each in logged] == [(each.file, each.count) for each in expected] != []
        assert changed_lines(logged) == changed_lines(expected)
    assert [(each.slug, each.kind) for each in log.events] == [*((slug, "revise") for slug in "abc"), ("d", "create")]


def test_another_users_operation_does_not_exist(user):
    ada, bo = user("ada", "author"), user("bo", "author")
    ada.draft(maths())
    for number in (last_operation(ada), 99, 0):
        with refused("not_found") as caught:
            bo.log(operation=number)
        assert f"no operation {number}." in caught.value.message


def test_blame_follows_each_line_and_field(user):
    ada, root = user("ada", "author"), user("root", "admin")
    ada.draft(problem(statement="one\ntwo\nthree\n"))
    root.draft(problem(statement="zero\none\n二\nthree\n"))
    root.draft(problem(statement="zero\none\n二\nthree\n", title="New"))
    ada.draft(problem(statement="one\n二\nthree\nfour", title="New"))
    blame = ada.blame("sum")
    assert [(each.number, each.text, each.revision_number, each.user) for each in blame.lines] == [
        (1, "one", 1, "ada"),
        (2, "二", 2, "root"),
        (3, "three", 1, "ada"),
        (4, "four", 3, "ada"),
    ]
    fields = {each.field: (each.user, each.revision_number) for each in blame.fields}
    assert (fields["title"], fields["summary"], fields["statement_md"]) == (("root", 2), ("ada", 1), ("ada", 3))
    assert "benchmark" not in fields
    assert [each.user for each in ada.blame("sum@2").lines] == ["root", "ada", "root", "ada"]
    with refused("not_found"):
        user("bo").blame("sum")


@pytest.fixture
def two_years(store):
    for year, files in ((2030, maths(slugs="ab")), (2031, maths("Once.\n", "print(2)\n", title="Later"))):
        with Registry.open(store, now=f"{year}-01-01") as registry:
            registry.draft(files)


@pytest.mark.usefixtures("two_years")
@pytest.mark.parametrize("at", [1, "1", "2030-01-01", "2030-12-31T23:59:59+00:00"])
def test_the_store_is_read_as_it_stood(registry, storeless, tmp_path, at):
    assert [(each.slug, each.revision_number) for each in registry.ls(at=at).problems] == [("a", 1), ("b", 1)]
    shown = registry.show("a", at=at)
    assert (shown.revision.revision_number, shown.last_change.operation) == (1, 1)
    assert registry.export(tmp_path / "then", campaign="maths", at=at).operation == 1
    assert not storeless.diff_packages(maths(slugs="ab"), tmp_path / "then").reconciliation.has_changes
    assert sorted(each.name for each in (tmp_path / "then/problems").iterdir()) == ["a", "b"]
    for name in ("c", "a@2"):
        with refused("not_found"):
            registry.show(name, at=at)
    with refused("not_found"):
        registry.export(tmp_path / "none", problem="c", at=at)


@pytest.mark.usefixtures("two_years")
@pytest.mark.parametrize(
    ("at", "code"), [("9", "not_found"), ("2029-01-01", "not_found"), ("May", "usage"), ("2030-01-01T00:00", "usage")]
)
def test_an_unknown_moment_is_named(registry, at, code):
    with refused(code) as caught:
        registry.ls(at=at)
    assert at in caught.value.message


def test_the_past_is_seen_with_todays_visibility(registry, user, tmp_path):
    registry.draft(maths())
    registry.visibility("maths", "listed", campaign=True)
    registry.visibility("a", "private")
    bo = user("bo")
    assert [each.slug for each in bo.ls(at=2).problems] == ["b", "c"]
    assert bo.export(tmp_path / "all", at=2).problems_total == 2
    assert bo.export(tmp_path / "batch", at=2, limit=9).problems_total == 2
    assert bo.export(tmp_path / "earlier", at=1).problems_total == 2
    with refused("not_found"):
        bo.show("a", at=2)


def test_ls_filters_and_slugs(registry, user):
    registry.draft(maths())
    user("ada", "author").draft(problem("ab"))
    registry.archive("b")
    registry.visibility("maths", "listed", campaign=True)
    registry.visibility("c", "unlisted")

    def slugs(**filters):
        return [each.slug for each in registry.ls(**filters).problems]

    assert (slugs(status="archived"), slugs(visibility="unlisted"), slugs(owner="ada")) == (["b"], ["c"], ["ab"])
    assert slugs(status="open", visibility="listed") == ["a"]
    with refused("usage"):
        slugs(status="closed")
    assert (registry.slugs("a"), user("bo").slugs()) == (["a", "ab"], ["a", "b"])
    assert registry.slugs("m", campaign=True) == ["maths"]


def test_a_former_administrator_no_longer_sees_what_they_changed(registry, user):
    user("ada", "author").draft(maths())
    root = user("root", "admin")
    root.draft(maths("Check once.\n"))
    number = last_operation(root)
    assert root.log(operation=number).causes
    registry.revoke("root", "admin")
    with refused("not_found"):
        root.log(operation=number)


def test_the_past_is_not_read_with_a_query_for_each_problem(registry, monkeypatch):
    for text in ("First", "Second", "Third"):
        registry.draft(campaign(*(problem(f"p{number}", f"{text} {number}.\n") for number in range(300))))
    queries, rows = [], registry.session.store.index.rows
    monkeypatch.setattr(registry.session.store.index, "rows", lambda *given: queries.append(given) or rows(*given))
    assert {each.revision_number for each in registry.ls(at=1).problems} == {1}
    assert len(registry.log(operation=2).events) == 300
    assert 0 < len(queries) < 100

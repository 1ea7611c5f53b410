"""Clones of a store, on both kinds of store. test_clone_of_server.py has what a server adds."""

import json
import random
import shutil
from urllib.parse import unquote, urlsplit

import msgspec
import pytest

from support.packages import (
    SECRET,
    address,
    campaign,
    contract,
    problem,
    reviewed,
    sealed_problem,
    sealing,
    skill,
    stage,
    write,
)
from support.running import refused
from tfp_cas.cli import main
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.mirror.receiving import Receiver
from tfp_cas.reconcile.model.clock import Clock

LARGE = random.Random(1).randbytes(300_000)


@pytest.fixture
def store(either_store, monkeypatch):
    # A clone does not keep its source's password.
    monkeypatch.setenv("PGPASSWORD", unquote(urlsplit(str(either_store)).password or ""))
    return either_store


@pytest.fixture
def ada(user):
    return user("ada", "author", "trusted")


@pytest.fixture
def bob(user):
    return user("bob", "author", "trusted")


@pytest.fixture
def copy(tmp_path):
    with Registry(tmp_path / "copy") as opened:
        yield opened


def checked(slug, code="print(1)\n", **fields):
    scoring = contract(stage("score", "sandbox", implementation="./checker.py"))
    return problem(slug, files=scoring | {"checker.py": code}, **fields)


def listed(registry, files, slug="maths", **options):
    registry.draft(files, **options)
    registry.visibility(slug, "listed", campaign="campaign.json" in files)


def plain(report):
    return msgspec.to_builtins(report) | {"store": None}


def assert_agrees(source, copy):
    assert plain(copy.ls()) == plain(source.ls())
    for each in source.ls().problems:
        for method in ("show", "log", "blame"):
            assert plain(getattr(copy, method)(each.slug)) == plain(getattr(source, method)(each.slug))
    for total in ("problems", "revisions", "published_bytes", "campaigns", "abilities", "user"):
        assert getattr(copy.status(), total) == getattr(source.status(), total)
    assert copy.fsck().errors == []
    assert copy.gc(dry_run=True).removed == []


def on_disk(folder):
    return b"".join(each.read_bytes() for each in folder.rglob("*") if each.is_file())


def test_a_clone_has_the_same_history_and_gives_the_same_diff(ada, copy):
    files = reviewed() | {"reference/source.bin": LARGE}
    listed(ada, campaign(problem("one", files=files), checked("two"), problem("old")))
    ada.draft(campaign(problem("one", "Changed.\n", files=files), checked("two", "print(2)\n")))
    ada.archive("old")
    report = ada.clone("copy")
    assert (report.problems, report.added, report.user) == (3, 3, "ada")
    assert_agrees(ada, copy)
    assert copy.cat(address(LARGE)) == LARGE

    edited = campaign(problem("one", "Again.\n", files=files), checked("two", "print(3)\n"), problem("new"))
    offline, online = plain(copy.diff(edited)), plain(ada.diff(edited))
    assert offline["notes"].pop()["code"] == "offline"
    assert offline == online
    assert ada.draft(edited, expect=offline["diff_id"]).ok
    pulled = copy.pull()
    assert (pulled.added, pulled.changed, pulled.removed) == (1, 1, [])
    assert_agrees(ada, copy)


def test_nothing_private_reaches_a_clone(registry, ada, bob, copy, tmp_path):
    ada.draft(problem("hush-one", "hush statement\n", files=skill(body="hush skill\n")))
    listed(ada, campaign(problem("open"), problem("hush-two", "hush too\n"), sealed_problem()))
    ada.visibility("hush-two", "private")
    ada.draft(checked("hush-three", "print('hush')\n"))
    ada.visibility("hush-three", "unlisted")
    ada.set_cursor("hush", 1)
    ada.upload(problem("hush-four"))
    registry.grant("hush", "author")
    registry.issue_token("hush")
    registry.invite("hush", url="http://127.0.0.1:1")
    report = bob.clone("copy", include_sealed=True)
    assert (report.problems, report.withheld_files) == (2, 1)
    assert_agrees(bob, copy)
    assert copy.log().operations == []

    ada.draft(problem("hush-five"))
    assert copy.pull().operation == report.operation
    stored = on_disk(tmp_path / "copy")
    assert b"hush" not in stored and SECRET not in stored and b"token" not in stored


def test_the_operators_clone_has_no_trace_of_a_token(registry, ada, copy, tmp_path):
    registry.issue_token("ada")
    ada.draft(sealed_problem())
    registry.clone("copy")
    assert_agrees(registry, copy)
    assert [each.command for each in copy.log().operations] == ["draft", "user grant", "user grant"]
    assert b"token" not in on_disk(tmp_path / "copy") and SECRET not in on_disk(tmp_path / "copy")


def test_sealed_files_come_only_when_asked_for_or_released(ada, bob, copy, tmp_path):
    listed(ada, sealed_problem(), "exam")
    assert ada.clone("own", include_sealed=True).withheld_files == 0
    with Registry("own") as own:
        assert own.cat(address(SECRET), include_sealed=True) == SECRET
        assert own.pull(include_sealed=False).withheld_files == 1
        assert own.fsck().ok
        with refused("forbidden") as caught:
            own.export("out", include_sealed=True)
        assert "pull --include-sealed" in caught.value.message
    assert SECRET not in on_disk(tmp_path / "own")

    bob.clone("copy")
    ada.unseal("exam", confirm=ada.unseal("exam").scope_hash, reason="It is over.")
    assert copy.pull().withheld_files == 0
    assert copy.cat(address(SECRET)) == SECRET
    assert_agrees(bob, copy)


def test_a_release_by_date_arrives_though_nothing_was_written(ada, bob, copy, monkeypatch):
    listed(ada, sealed_problem(policy=sealing(sealed_until="2098-01-01T00:00:00Z")), "exam")
    bob.clone("copy")
    assert copy.pull().withheld_files == 1
    monkeypatch.setattr(Clock, "has_really_passed", lambda _, time: time < "2098-06")
    assert copy.pull().withheld_files == 0
    assert copy.cat(address(SECRET)) == SECRET


def test_work_arrives_whole_and_leaves_whole(ada, bob, copy, tmp_path):
    ada.draft(
        campaign(
            checked("late", "print('first')\n"), problem("big", files=reviewed() | {"reference/source.bin": LARGE})
        )
    )
    bob.draft(problem("mine"))
    ada.draft(campaign(checked("late", "print('second')\n", statement="Later.\n")))
    assert bob.clone("copy").problems == 1

    ada.visibility("maths", "listed", campaign=True)
    pulled = copy.pull()
    assert (pulled.added, pulled.changed, len(copy.log("late").revisions)) == (2, 0, 2)
    assert_agrees(bob, copy)

    ada.visibility("maths", "private", campaign=True)
    assert copy.pull().removed == ["big", "late"]
    assert_agrees(bob, copy)
    stored = on_disk(tmp_path / "copy")
    assert b"second" not in stored and LARGE[:64] not in stored


def test_a_yank_and_its_undoing_reach_a_clone(ada, bob, copy):
    ada.draft(problem("late"))
    listed(ada, problem(files=skill()), "sum")
    (skill_id,) = (ref.name for ref in ada.session.tables.mechanisms.scan())
    bob.clone("copy")
    for undo in (False, True, False, True):
        ada.yank(skill_id, None if undo else "It misleads.", undo=undo)
        copy.pull()
        assert copy.session.tables.yanks.value(skill_id) == bob.session.tables.yanks.value(skill_id)
        assert_agrees(bob, copy)
    # This copies all of that again.
    ada.visibility("late", "listed")
    assert copy.pull().added == 1
    assert_agrees(bob, copy)


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_pulls_ends_where_a_new_clone_does(registry, ada, bob, copy, seed):
    rng, slugs = random.Random(seed), {}
    bob.clone("copy")
    for _ in range(30):
        slug = f"p{rng.randrange(5)}"
        owner = slugs.setdefault(slug, rng.choice([ada, ada, bob]))
        make = rng.choice([problem, checked, lambda name, statement: sealed_problem(name, name, statement=statement)])
        files = make(slug, statement=f"{rng.randrange(3)}\n")
        if "checker.py" in files:
            files["checker.py"] = f"print({rng.randrange(3)})\n".encode()
        owner.draft(files, replace_checker=True)
        if rng.random() < 0.5:
            owner.visibility(slug, rng.choice(["listed", "listed", "unlisted", "private"]))
        if rng.random() < 0.5:
            copy.pull()
            assert_agrees(bob, copy)
    copy.pull()
    bob.clone("fresh")

    def contents(name):
        with Registry(name) as each:
            store = each.session.store
            versions = [(v.operation, v.kind, v.name, v.value) for page in store.version_pages() for v in page]
            return versions, sorted(each.address for each in store.objects.scan())

    assert contents("copy") == contents("fresh")


def test_a_pull_of_one_change_is_sent_only_that_change(ada, bob, copy):
    listed(ada, campaign(*(problem(f"p{number}") for number in range(50)), files=reviewed()))
    bob.clone("copy")
    ada.draft(campaign(problem("p7", "Changed.\n"), files=reviewed()))
    pages = list(bob.iter_changes(copy.session.origin.state))
    assert [each.name for page in pages for each in page.versions] == ["p7"]
    assert [each.data for page in pages for each in page.objects] == [b"Changed.\n"]


def test_a_pull_that_is_stopped_changes_nothing(ada, copy, monkeypatch):
    ada.draft(problem("one"))
    ada.clone("copy")
    ada.draft(problem("two"))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Receiver, "_finish", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        copy.pull()
    assert copy.status().problems == 1 and copy.fsck().ok
    assert copy.pull().added == 1
    assert_agrees(ada, copy)


def test_bytes_that_do_not_match_their_hash_are_refused(ada, tmp_path, monkeypatch):
    ada.draft(problem())
    pages = list(ada.iter_changes(None))
    pages[1].objects[0].data = b"Other.\n"
    monkeypatch.setattr(ada, "iter_changes", lambda *_, **__: iter(pages))
    with refused("corrupt_object"):
        ada.clone("copy")
    monkeypatch.undo()
    assert ada.clone(tmp_path / "copy").problems == 1


def test_a_source_put_back_from_a_backup_is_noticed(tmp_path, copy):
    with Registry.open("source") as source:
        source.draft(problem("kept"))
        shutil.copytree("source", "backup")
        source.draft(problem("lost"))
        source.clone("copy")
    shutil.rmtree("source")
    shutil.copytree("backup", "source")
    with Registry("source") as source:
        for slug in ("other", "another"):
            with refused("conflict") as caught:
                copy.pull()
            assert "--reset" in caught.value.message and copy.show("lost").ok
            source.draft(problem(slug))
        assert copy.pull(reset=True).removed == ["lost"]
        assert_agrees(source, copy)


def test_a_clone_takes_no_write_and_its_fork_does(ada, bob, copy, capsys, monkeypatch):
    listed(ada, sealed_problem(), "exam")
    bob.clone("copy")
    for change in (lambda: copy.draft(problem()), lambda: copy.set_cursor("c", 1), lambda: copy.attempt("exam")):
        with refused("forbidden") as caught:
            change()
        assert "fork" in caught.value.message
    assert copy.gc().ok
    copy.fork("mine")
    with Registry("mine", user="bob") as mine:
        assert mine.draft(problem()).ok
        with refused("usage"):
            mine.pull()
    assert main.run(["fsck", "--store", "mine", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["errors"] == []


def test_no_password_is_kept_in_a_clone_or_offered_by_a_diff(database, tmp_path, capsys, monkeypatch):
    url, password = database, unquote(urlsplit(database).password)
    monkeypatch.setenv("PGPASSWORD", password)
    with Registry.open(url) as source:
        source.draft(problem())
    write(tmp_path / "task", problem(statement="Changed.\n"))
    for command in (["clone", url, "copy"], ["pull", "--store", "copy"], ["diff", "task", "--store", url]):
        assert main.run(command) == 0
    assert password not in "".join(capsys.readouterr()) and password.encode() not in on_disk(tmp_path / "copy")

"""A checker whose fixtures have failed judges nothing and is not published."""

import os
import subprocess
import sys

import pytest

from support.checking import JSON_SCHEMA, answer_file, scripted, with_fixtures
from support.corpus import corpus, record, template
from support.packages import campaign, problem, write
from support.running import refused, run
from tfp_cas.reconcile.checkers import runtimes
from tfp_cas.sandbox.supervision import SandboxExit

pytestmark = pytest.mark.usefixtures("sandbox")

WORKS = scripted("finish()") | {"reference/data.txt": b"4"}
ACCEPTS_ALL = scripted("finish()", [("data", "wrong", "refuted")]) | {"reference/data.txt": b"4"}


@pytest.fixture
def answer(tmp_path):
    return {"answer": answer_file(tmp_path, "4")}


@pytest.fixture
def on_a_broken_machine(monkeypatch):
    """Make a call while every script crashes, or else ends as `ending` says."""

    def call(action, *arguments, ending=None):
        with monkeypatch.context() as patch:
            patch.setattr(runtimes, "run_in_bubblewrap", lambda *_: ending or SandboxExit(1, "crashed"))
            return action(*arguments)

    return call


def test_draft_after_a_failed_test_refuses_even_before_there_is_a_store(tmp_path, store):
    write(tmp_path / "works", WORKS)
    write(tmp_path / "broken", ACCEPTS_ALL)
    run("test", "works")
    assert not store.exists()
    run("test", "broken", code=1)
    [error] = run("draft", "broken", "--json", code=1).json["errors"]
    assert "'case-0' expects refuted, and gets verified" in error["message"]
    assert run("draft", "works", "--json").json["counts"]["create"] == 1


def test_a_store_that_is_named_need_not_exist_yet(tmp_path, answer):
    write(tmp_path / "works", WORKS)
    environment = os.environ | {"TFP_CAS_STORE": str(tmp_path / "later")}
    run("test", "works", env=environment)
    run("verify", "works", "--artifact", f"answer={answer['answer']}", env=environment)
    assert not (tmp_path / "later").exists()


def test_no_way_of_publishing_takes_it(registry):
    package = campaign(ACCEPTS_ALL, problem("other"))
    saved = registry.upload(package)
    assert saved.valid and not registry.test(package).ok
    with refused("stale_server_state"):
        registry.apply(saved.upload_id, saved.plan_hash)
    with refused("invalid_package"):
        registry.draft(package, shard_problems=1)
    assert not registry.upload(package).valid and not registry.diff(package).ok
    assert registry.ls().problems == []


def test_ingest_does_not_take_it(registry):
    mechanisms = {
        name: data for name, data in ACCEPTS_ALL.items() if name.startswith(("fixtures/", "checker", "verifier"))
    }
    folder = template(root=mechanisms, extra={"reference/data.txt": "4"})
    assert not registry.test(ACCEPTS_ALL).ok
    with refused("invalid_package") as caught:
        registry.ingest(corpus(record(1)), folder)
    assert "expects refuted, and gets verified" in caught.value.message


def test_verify_runs_the_fixtures_that_nobody_has_run(registry, storeless, answer):
    registry.draft(ACCEPTS_ALL)
    builtin = with_fixtures(JSON_SCHEMA, [({}, "1", "refuted")], files={"reference/document_schema.json": {}})
    for report in (
        storeless.verify(ACCEPTS_ALL, answer),
        registry.verify("sum", answer),
        storeless.verify(builtin, {"document": answer["answer"]}),
    ):
        assert (report.ok, report.result) == (False, "error")
        assert "judges nothing. Fixture 'case-0' expects refuted" in report.stages[0].reason


def test_the_latest_run_by_the_publisher_or_the_server_counts(registry, answer, on_a_broken_machine):
    def standing():
        [status] = registry.verifier_status("tfp-runtime/python:1").implementations
        return status.conformance, registry.verify("sum", answer).result, registry.diff(WORKS).ok

    registry.draft(WORKS)
    on_a_broken_machine(registry.test, WORKS)
    assert standing() == ("failed", "error", False)
    registry.run_pending_checkers()
    assert standing() == ("passed", "verified", True)
    on_a_broken_machine(registry.test, WORKS)
    assert standing() == ("failed", "error", False)
    registry.test(WORKS)
    assert standing() == ("passed", "verified", True)


def test_another_user_can_neither_condemn_nor_clear(registry, user, answer, on_a_broken_machine):
    ada, bob = user("ada", "author"), user("bob", "author")
    ada.draft(WORKS)
    assert not on_a_broken_machine(bob.test, WORKS).ok
    assert ada.verify("sum", answer).ok and ada.draft(WORKS).ok
    on_a_broken_machine(ada.test, WORKS)
    assert bob.test(WORKS).ok
    assert ada.verify("sum", answer).result == "error"


def test_a_run_that_met_a_limit_changes_nothing(registry, on_a_broken_machine):
    out_of_time = SandboxExit(None, "", "time")
    assert not on_a_broken_machine(registry.test, WORKS, ending=out_of_time).ok
    assert [each.actual for each in registry.draft(WORKS).conformance] == ["pending"]
    registry.test(WORKS)
    on_a_broken_machine(registry.run_pending_checkers, ending=out_of_time)
    assert [each.passed for each in registry.draft(WORKS).conformance] == [True]


def test_a_user_who_may_not_publish_records_nothing(user):
    report = user("guest").test(WORKS)
    assert (report.ok, [note.code for note in report.notes]) == (True, ["not_recorded"])


def test_a_program_can_exit_while_its_background_thread_runs_a_checker(tmp_path):

    write(tmp_path / "slow", scripted("import time; time.sleep(100)", limits={"timeout_seconds": 100}))
    program = """
import threading
from tfp_cas.reconcile import Registry
running = threading.Event()
registry = Registry(None, progress=lambda label, *_: label == "Running checkers" and running.set())
threading.Thread(target=registry.test, args=["slow"], daemon=True).start()
assert running.wait(50)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")

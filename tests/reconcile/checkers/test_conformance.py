import shutil
import subprocess
import sys

import pytest

from support.checking import BACKTRACKING, JSON_SCHEMA, SAT, scripted, with_fixtures
from support.packages import SECRET, campaign, problem, reviewed, sealed_problem, write
from support.running import refused, run
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.checkers import running
from tfp_cas.reconcile.checkers.builtin import client
from tfp_cas.reconcile.checkers.builtin.client import BuiltinProcess
from tfp_cas.reconcile.checkers.inputs import Copies

NUMBER = {"type": "number"}
PASSING = with_fixtures(JSON_SCHEMA, [(NUMBER, "1", "verified"), (NUMBER, "[]", "refuted")])
FAILING = with_fixtures(JSON_SCHEMA, [(NUMBER, "1", "verified"), (NUMBER, "[]", "verified")])


@pytest.fixture
def checks(monkeypatch):
    """Every run that a builtin is really given."""
    seen, check = [], BuiltinProcess.check
    monkeypatch.setattr(BuiltinProcess, "check", lambda *given: seen.append(given[1]) or check(*given))
    return seen


def test_a_failed_fixture_publishes_nothing(registry):
    with refused("invalid_package") as caught:
        registry.draft(FAILING)
    [error] = caught.value.errors
    assert (error.file, error.code) == ("verifier-contract.json", "rule_violation")
    assert error.path == "/conformance_fixtures/1/expected_result"
    assert "'case-1' expects verified, and gets refuted" in error.message
    assert registry.diff(FAILING).errors == [error]
    uploaded = registry.upload(FAILING)
    assert (uploaded.valid, uploaded.upload_id, [each.passed for each in uploaded.conformance]) == (
        False,
        None,
        [True, False],
    )
    assert uploaded.conformance[1].evidence["errors"][0]["keyword"] == "type"
    with refused("not_found"):
        registry.show("sum")


def test_an_upload_reports_conformance_in_the_spec_s_shape(tmp_path):
    write(tmp_path / "package", PASSING)
    report = run("upload", "package", "--json").json
    named = {"stage_key": "check", "image_ref": JSON_SCHEMA, "fixture": "case-1"}
    assert (
        report["conformance"][1].items()
        >= (named | {"expected": "refuted", "actual": "refuted", "passed": True}).items()
    )
    assert report["images"] == []
    shutil.rmtree(tmp_path / "package")
    shutil.rmtree(tmp_path / ".tfp-cas/cache", ignore_errors=True)
    assert run("validate", report["upload_id"], "--json").json["conformance"] == report["conformance"]


def test_each_problem_s_own_contract_is_run(registry):
    sat = with_fixtures(SAT, [("p cnf 1 1\n1 0\n", "-1", "verified")], slug="other")
    assert [each.file for each in registry.diff(campaign(PASSING, sat)).errors] == [
        "problems/other/verifier-contract.json"
    ]


def test_passes_are_cached_and_the_cache_changes_no_result(registry, store, checks):
    first = registry.upload(FAILING).conformance
    assert (registry.upload(FAILING).conformance, len(checks)) == (first, 3)
    [kept] = (store / "cache").glob("conformance-*")
    kept.write_bytes(kept.read_bytes().replace(b"verified", b"refuted!"))
    assert (registry.upload(FAILING).conformance, len(checks)) == (first, 5)
    shutil.rmtree(store / "cache")
    assert (registry.upload(FAILING).conformance, len(checks)) == (first, 7)


@pytest.mark.usefixtures("short_deadline")
def test_a_deadline_is_never_cached(registry, checks):
    package = with_fixtures(JSON_SCHEMA, [(*BACKTRACKING, "inconclusive")])
    assert registry.diff(package).ok
    assert registry.draft(package).ok
    assert len(checks) == 2


@pytest.mark.usefixtures("short_deadline")
def test_many_slow_fixtures_cannot_hang_a_draft(registry, checks, monkeypatch):
    monkeypatch.setattr(running, "BUDGET_SECONDS", 0.5)
    with refused("invalid_package") as caught:
        registry.draft(with_fixtures(JSON_SCHEMA, [(*BACKTRACKING, "inconclusive")] * 50))
    assert "It was not run" in caught.value.errors[-1].message
    assert len(checks) <= 8


def test_a_fixture_edited_after_it_was_hashed_gives_no_result(registry, tmp_path, monkeypatch):
    folder, add = write(tmp_path / "package", PASSING), Copies.add

    def edit_then_add(*given):
        for file in (folder / "fixtures").iterdir():
            file.write_text("true")
        add(*given)

    monkeypatch.setattr(Copies, "add", edit_then_add)
    with refused("io_error"):
        registry.diff(folder)


def test_a_builtin_that_fails_the_evidence_schema_is_not_published(registry):
    hosted = {"evidence_schema": {"required": ["a_field_of_the_hosted_builtin"]}}
    package = with_fixtures(JSON_SCHEMA, [(NUMBER, "1", "verified")], stage_fields=hosted)
    with refused("invalid_package"):
        registry.draft(package)
    assert "evidence_schema" in registry.test(package).conformance[0].reason


@pytest.mark.usefixtures("no_programs")
def test_an_author_s_code_is_pending_and_does_not_run(registry, tmp_path):
    package = scripted(f"open('{tmp_path}/ran', 'w')")
    report = registry.upload(package)
    assert [(each.actual, each.passed) for each in report.conformance] == [("pending", None)]
    assert [(each.image_ref, each.state) for each in report.images] == [("tfp-runtime/python:1", "unbound")]
    assert registry.draft(package).counts["create"] == 1
    assert not (tmp_path / "ran").exists()


def test_a_fixture_of_bytes_that_the_store_seals_is_not_quoted(registry):
    registry.draft(sealed_problem())
    package = with_fixtures(SAT, [("p cnf 1 1\n1 0\n", SECRET, "verified")])
    for report in (registry.upload(package), registry.test(package)):
        assert report.conformance[0].actual == "refuted"
        assert "label-" not in repr(report)
    with Registry(None) as elsewhere:
        assert "label-" in repr(elsewhere.test(package))


def test_reading_commands_make_no_store(tmp_path):
    write(tmp_path / "package", PASSING)
    run("diff", "package")
    assert "2 fixtures passed" in run("test", "package").out
    assert run("test", "package", "--store", "missing", "--json").json["store"] is None
    assert [each.name for each in tmp_path.iterdir()] == ["package"]


def test_a_package_with_no_fixtures_loads_no_runner(tmp_path):
    write(tmp_path / "package", problem(files=reviewed()))
    code = "import sys, tfp_cas.reconcile as r; r.Registry.open('store').draft('package'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "tfp_cas.reconcile.checkers.conformance" in loaded
    assert [name for name in loaded if name.startswith(("jsonschema", "tfp_cas.reconcile.checkers.builtin"))] == []


def test_a_builtins_process_is_used_again_unless_it_read_much_or_has_ended(storeless, monkeypatch):
    started, start = [], client._start
    monkeypatch.setattr(client, "_start", lambda: started.append(start()) or started[-1])
    client._close_idle()
    small = with_fixtures(JSON_SCHEMA, [(NUMBER, "1", "verified")])
    assert storeless.test(small).ok and storeless.test(small).ok and len(started) == 1
    started[0].kill()
    started[0].wait()
    assert storeless.test(small).ok and len(started) == 2
    assert storeless.test(with_fixtures(JSON_SCHEMA, [(NUMBER, "1" + " " * 300_000, "verified")])).ok
    assert [each.poll() is None for each in started] == [False, False]

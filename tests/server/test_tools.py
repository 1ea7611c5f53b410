import json
import time

import pytest

from support.checking import scripted
from support.containers import only_programs
from support.packages import SECRET, address, campaign, problem, sealed_problem, write
from support.running import run
from support.serving import numbered, request, serving, zip_of
from tfp_cas.reconcile import Registry


@pytest.fixture(scope="module")
def bob(server):
    return server.client("bob", "author")


def test_publishing_twice_gives_the_first_result(ada):
    ticket = ada.ticket(archive := zip_of(problem("twice")))
    request("PUT", ticket["upload_url"], archive)
    validated = ada.call("validate_authoring_upload", upload_id=ticket["upload_id"])
    ada.publish(validated | {"plan_hash": address(b"")}, error="stale_plan_hash")
    first = ada.publish(validated)
    assert request("PUT", ticket["upload_url"], archive)[0] == 200
    assert ada.publish(validated) == first and first["counts"]["create"] == 1


def test_two_uploads_cannot_both_make_one_revision(ada):
    one, other = (ada.validate(problem("raced", text)) for text in ("One.", "Other."))
    ada.publish(one)
    ada.publish(other, error="stale_server_state")
    other = ada.call("validate_authoring_upload", upload_id=other["upload_id"], include_plan=False)
    assert other["plan"] is None and ada.publish(other)["problems"][0]["revision_number"] == 2
    assert ada.call("get_problem", slug="raced", revision_number=1)["revision"]["statement_md"] == "One."
    assert [each["revision_number"] for each in ada.call("get_history", slug="raced", limit=1)["revisions"]] == [2]


def test_a_large_diff_lists_its_most_telling_problems(server, ada):
    other = server.client("dee", "author")
    other.publish(other.validate(problem("many-0140")))
    upload_id = ada.upload(numbered(150, "many"))
    found = ada.call("diff_authoring_upload", upload_id=upload_id)
    listed, counts = found["reconciliation"]["problems"], found["reconciliation"]["counts"]
    assert (len(listed), found["hidden"], counts["create"], listed[-1]["action"]) == (100, 50, 149, "conflict")
    assert len(ada.call("diff_authoring_upload", upload_id=upload_id, limit=None)["reconciliation"]["problems"]) == 150


def test_another_users_private_work_does_not_exist(server, ada, bob):
    validated = ada.validate(campaign(problem("hidden", "A private statement."), slug="private"))
    ada.publish(validated, cursor={"name": "page", "expected": None, "to": 7})
    for other in (bob, server.client("local")):
        for tool in ("validate_authoring_upload", "diff_authoring_upload"):
            other.call(tool, "not_found", upload_id=validated["upload_id"])
        other.publish(validated, error="not_found")
        for tool in ("get_problem", "get_history", "archive_problem"):
            other.call(tool, "not_found", slug="hidden")
        other.call("set_work_visibility", "not_found", slug="private", kind="campaign", visibility="unlisted")
        other.call("archive_campaign", "not_found", slug="private")
        other.call("list_problems", "not_found", campaign="private")
        assert other.call("get_cursor", name="page")["value"] is None
        assert "private" not in json.dumps([other.call("list_problems"), other.call("get_history", limit=1000)])
    upload_id = bob.upload(problem("hidden"))
    for tool, focus in (("validate_authoring_upload", {}), ("diff_authoring_upload", {"problem": "hidden"})):
        report = bob.call(tool, upload_id=upload_id, **focus)
        bare = {"slug": "hidden", "action": "conflict", "code": "foreign_owner", "reason": "owned by another User"}
        assert report["reconciliation"]["problems"] == [bare] and "private" not in json.dumps(report)
    ada.call("set_work_visibility", slug="private", kind="campaign", visibility="unlisted")
    assert bob.call("get_problem", slug="hidden")["revision"]["statement_md"] == "A private statement."


def test_no_answer_holds_sealed_bytes_or_the_servers_paths(server, ada):
    answers = [validated := ada.validate(sealed_problem()), ada.publish(validated)]
    upload_id = ada.upload(sealed_problem(labels=SECRET + b"label-0000\n"))
    answers += [
        ada.call("diff_authoring_upload", upload_id=upload_id, problem="exam"),
        ada.call("validate_authoring_upload", upload_id=upload_id),
        ada.call("get_problem", slug="exam"),
        ada.call("get_problem", "not_found", slug="none"),
        ada.call("get_history", slug="exam"),
    ]
    assert answers[2]["causes"][0]["delta"]["kind"] == "sealed"
    assert "label-" not in json.dumps(answers) and str(server.store) not in json.dumps(answers)


def test_a_token_keeps_the_abilities_that_it_was_issued_with(server):
    early = server.client("cy")
    late = server.client("cy", "author")
    early.publish(early.validate(problem("able")), error="forbidden")
    late.publish(late.validate(problem("able")))
    late.call("set_work_visibility", "forbidden", slug="able", visibility="listed")
    with Registry.open(server.store) as registry:
        registry.grant("cy", "trusted")
        registry.revoke("cy", "author")
    assert late.call("set_work_visibility", slug="able", visibility="listed")["listed_in_explore"]
    assert late.call("get_identity")["abilities"] == ["trusted"]


def test_a_cursor_moves_only_with_its_publication(ada):
    validated, far = ada.validate(problem("paged")), 10**30
    ada.publish(validated, error="stale_cursor", cursor={"name": "far", "expected": 1, "to": 2})
    ada.call("get_problem", "not_found", slug="paged")
    ada.publish(validated, cursor={"name": "far", "expected": None, "to": far})
    ada.call("set_cursor", "stale_cursor", name="far", expected=far + 1, to=0)
    assert ada.call("set_cursor", name="far", expected=far, to={"page": 2})["value"] == {"page": 2}


def test_the_toolkit_is_the_named_wheel_or_a_way_to_install(ada, tmp_path):
    assert "pip install" in ada.call("get_authoring_toolkit", "not_found")["error"]["message"]
    wheel = write(tmp_path, {"tfp_cas-1.2.3-py3-none-any.whl": b"a wheel"}) / "tfp_cas-1.2.3-py3-none-any.whl"
    with serving(tmp_path / "store", "--toolkit", wheel) as server:
        offer = server.client("ada").call("get_authoring_toolkit")
        assert (offer["version"], offer["content_hash"]) == ("1.2.3", address(b"a wheel"))
        assert request("GET", offer["download_url"]) == (200, b"a wheel")
        assert request("GET", offer["download_url"].partition("?")[0])[0] == 403
    run("serve", "--toolkit", wheel.rename("other.whl"), code=2)


def test_an_authors_checker_runs_only_with_run_checkers(server, ada, monkeypatch, tmp_path):
    only_programs(monkeypatch, tmp_path / "bin", "bwrap")

    def conformance():
        status = ada.call("get_sandbox_image_status", image="tfp-runtime/python:1")
        return {each["verifier_implementation_id"]: each["conformance"] for each in status["implementations"]}[name]

    (name,) = ada.publish(ada.validate(scripted("finish()", slug="checked")))["verifier_implementation_ids"]
    assert conformance() == "pending"
    with serving(server.store, "--run-checkers"):
        deadline = time.monotonic() + 120
        while conformance() == "pending" and time.monotonic() < deadline:
            time.sleep(0.2)
    assert conformance() == "passed"

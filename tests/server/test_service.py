"""What an operator needs of a server: its health, its log, its settings, and limits on each user."""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from support.checking import BACKTRACKING, JSON_SCHEMA, with_fixtures
from support.packages import address, problem
from support.running import run
from support.serving import Client, request, serving, zip_of
from support.signing_in import query_of
from tfp_cas.cas.errors import TfpCasError
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.model.token_records import AuthorizationRequest


def test_health_needs_no_token_and_fails_with_the_store(tmp_path):
    with serving(tmp_path / "store") as server:
        assert request("GET", f"{server.base}/health", headers={"Host": "10.1.2.3"}) == (200, b'{"ok":true}')
        server.store.rename(tmp_path / "moved")
        assert request("GET", f"{server.base}/health") == (503, b'{"ok":false}')


def test_the_log_says_who_did_what_and_holds_no_secret(tmp_path):
    with serving(tmp_path / "store") as server:
        ada = server.client("ada")
        url = ada.ticket(archive := zip_of(problem()))["upload_url"]
        request("PUT", url, archive)
        ada.call("get_problem", "not_found", slug="absent")
        request("GET", f"{server.base}/health")
        request("GET", f"{server.base}/two%0Alines?code=secret")
        server.process.terminate()
        server.process.wait()
        logged = server.log.read_text()
    lines = [json.loads(line) for line in logged.splitlines() if not line.startswith("Created a store")]
    assert {(each.get("user"), each.get("tool"), each.get("error"), each["method"]) for each in lines} == {
        ("ada", "request_authoring_upload", None, "POST"),
        (None, None, None, "PUT"),
        ("ada", "get_problem", "not_found", "POST"),
        (None, None, None, "GET"),
    }
    assert len(lines) == 4
    assert not any(secret in logged for secret in (ada.token, url.partition("signature=")[2], "secret"))


def test_settings_come_from_the_environment(tmp_path):
    settings = os.environ | {"TFP_CAS_PUBLIC_URL": "https://team.example/mcp", "TFP_CAS_REQUEST_LOG": "0"}
    with serving(tmp_path / "store", env=settings) as server:
        assert server.url == "https://team.example/mcp"
        invitation = run("user", "invite", "ada", "--store", server.store).out
        assert invitation.startswith("https://team.example/sign-in?code=")
    run("serve", "--stdio", env=settings, input=b"")
    assert "--port" in run("serve", env=os.environ | {"TFP_CAS_PORT": "many"}, code=2).err


def test_one_users_slow_validations_do_not_hold_up_another(tmp_path):
    patient = (
        "from tfp_cas.reconcile.package.implementations import BUILTIN_LIMITS as limits; limits.timeout_seconds = 6;"
        "import tfp_cas.cli.__main__"
    )
    with serving(tmp_path / "store", program=[sys.executable, "-c", patient]) as server, ThreadPoolExecutor() as pool:
        ada, bob = server.client("ada", "author"), server.client("bob")
        uploads = [bob.upload(with_fixtures(JSON_SCHEMA, [(*BACKTRACKING, "verified")])) for _ in range(2)]
        slow = [pool.submit(bob.call, "validate_authoring_upload", upload_id=each) for each in uploads]
        time.sleep(0.5)
        assert ada.publish(ada.validate(problem()))["counts"]["create"] == 1
        assert bob.call("get_identity")["user"] == "bob"
        assert not wait(slow, timeout=0).done


def test_one_users_slow_pages_do_not_hold_up_anothers(tmp_path):
    gate = tmp_path / "gate"
    slow_for_bob = f"""
import os, time
from tfp_cas.reconcile import Registry
viewer = Registry.viewer
def waiting(registry):
    while registry.user == "bob" and not os.path.exists("{gate}"):
        time.sleep(0.05)
    return viewer(registry)
Registry.viewer = waiting
import tfp_cas.cli.__main__
"""
    with serving(tmp_path / "store", program=[sys.executable, "-c", slow_for_bob]) as server:
        ada, bob = ({"Authorization": f"Bearer {server.client(name).token}"} for name in ("ada", "bob"))
        with ThreadPoolExecutor(50) as pool:
            try:
                slow = [pool.submit(request, "GET", f"{server.base}/", None, bob) for _ in range(50)]
                time.sleep(0.5)
                assert request("GET", f"{server.base}/", None, ada)[0] == 200
                assert not wait(slow, timeout=0).done
            finally:
                gate.touch()
        assert {each.result()[0] for each in slow} == {200}


def test_a_token_that_may_only_read_changes_nothing(server, ada):
    validated = ada.validate(problem("kept-as-it-is"))
    ada.publish(ada.validate(problem("read-only")))
    server.client("root", "admin")
    with Registry(server.store) as registry:
        reader, admin = (Client(server.url, registry.issue_token(each, scope="read").token) for each in ("ada", "root"))
        last = registry.log(limit=1).operations
        assert reader.call("get_problem", slug="read-only")["ok"]
        reader.call("request_authoring_upload", "forbidden", size_bytes=1, content_hash=address(b"x"))
        reader.call("validate_authoring_upload", "forbidden", upload_id=validated["upload_id"])
        reader.publish(validated, error="forbidden")
        reader.call("remove_authoring_upload", "forbidden", upload_id=validated["upload_id"])
        reader.call("archive_problem", "forbidden", slug="read-only")
        reader.call("set_cursor", "forbidden", name="place", expected=None, to=1)
        reader.call("start_attempt", "forbidden", slug="read-only")
        reader.call("request_artifact_upload", "forbidden", filename="a", size_bytes=1, content_hash=address(b"x"))
        admin.call("grant_ability", "forbidden", user="ada", ability="admin")
        assert registry.log(limit=1).operations == last


def test_administrators_manage_users(server, ada):
    root = server.client("root", "admin")
    for tool, arguments in (("grant_ability", {"ability": "admin"}), ("set_user_quota", {"size": "unlimited"})):
        ada.call(tool, "forbidden", user="ada", **arguments)
    assert [each["name"] for each in ada.call("list_users")["users"]] == ["ada"]
    assert root.call("grant_ability", user="dee", ability="author")["user"]["abilities"] == ["author"]
    dee = server.client("dee")
    root.call("revoke_ability", user="dee", ability="author")
    assert dee.call("get_identity")["abilities"] == []
    assert root.call("set_user_quota", user="dee", size=10)["user"]["quota_bytes"] == 10
    dee.call("request_authoring_upload", "quota_exceeded", size_bytes=11, content_hash=address(b""))


def test_urls_requested_together_cannot_pass_a_quota(server):
    eve, archive = server.client("eve"), zip_of(problem(files={"notes.bin": bytes(60_000)}))
    run("user", "quota", "eve", "100kB", "--store", server.store)
    first, second = eve.ticket(archive), eve.ticket(archive)
    assert request("PUT", first["upload_url"], archive)[0] == 200
    status, body = request("PUT", second["upload_url"], archive)
    assert (status, json.loads(body)["error"]["code"]) == (409, "quota_exceeded")
    eve.call("remove_authoring_upload", upload_id=first["upload_id"])
    assert request("PUT", second["upload_url"], archive)[0] == 200
    assert [each["upload_id"] for each in eve.call("list_authoring_uploads")["uploads"]] == [second["upload_id"]]


def test_an_administrators_token_publishes_unless_its_scope_lacks_author(tmp_path):
    with Registry(tmp_path / "store") as registry:
        before_promotion = registry.issue_token("root")
        registry.grant("root", "admin")
        narrow, whole = registry.issue_token("root", scope="contribute"), registry.issue_token("root")
        assert (narrow.scope, whole.scope) == (["read", "contribute"], ["read", "contribute", "author"])
        registry.draft(problem("shared"))
        registry.visibility("shared", "listed")
        with registry.as_user("eve") as eve:
            proposal = eve.propose(problem("shared", files={"statement.md": b"Another statement."})).proposal
        with registry.signed_in(registry.authenticate(narrow.token)) as root:
            for publish in (lambda: root.draft(problem("narrow")), lambda: root.accept(proposal.id)):
                with pytest.raises(TfpCasError, match="scope lacks author"):
                    publish()
        for each in (whole, before_promotion):
            with registry.signed_in(registry.authenticate(each.token)) as root:
                assert root.draft(problem(f"by-{each.id}")).counts["create"] == 1


@pytest.mark.parametrize("repeated", ["refresh", "archive"])
def test_no_call_can_be_repeated_until_the_disk_is_full(tmp_path, monkeypatch, repeated):
    monkeypatch.setattr("tfp_cas.reconcile.state.quotas.CONTRIBUTOR_QUOTA_BYTES", 30_000)
    with Registry(tmp_path / "store") as registry:
        secret = registry.redeem_invitation(query_of(registry.invite("eve", url="http://localhost").url)["code"]).secret
        request = AuthorizationRequest("id", "An agent", "resource", ["contribute"], "http://localhost", "c")
        tokens = registry.exchange_code(registry.authorize(secret, request))
        with registry.signed_in(registry.browser_session(secret)) as eve:
            eve.propose(problem("hers"))
            with pytest.raises(TfpCasError, match="quota_exceeded: The log of eve's changes"):
                for _ in range(30):
                    if repeated == "refresh":
                        tokens = registry.exchange_refresh_token(tokens.refresh_token, ["read"])
                    else:
                        eve.archive("hers")
                        eve.restore("hers")
        registry.end_authorization(tokens.refresh_token)
        assert registry.find_authorization(tokens.refresh_token) is None


def test_a_clone_is_served_for_reading(tmp_path):
    with Registry(tmp_path / "store") as registry:
        registry.draft(problem("shared"))
        registry.visibility("shared", "listed")
    run("clone", tmp_path / "store", tmp_path / "copy")
    with serving(tmp_path / "copy", "--public") as server:
        assert request("GET", f"{server.base}/problems/shared")[0] == 200
        assert request("POST", server.url)[0] == 401


def test_validating_again_and_again_waits_for_gc(tmp_path, monkeypatch):
    monkeypatch.setattr("tfp_cas.reconcile.state.quotas._REMOVED_QUOTAS", 0)
    with Registry(tmp_path / "store") as registry:
        registry.grant("eve", "reviewer")
        with registry.as_user("eve", ["reviewer"]) as eve:
            upload_id = eve.upload(problem()).upload_id
            registry.revoke("eve", "reviewer")
            assert eve.validate(upload_id).valid and eve.validate(upload_id).valid
            registry.grant("eve", "trusted")
            with pytest.raises(TfpCasError, match="still on the disk"):
                eve.validate(upload_id)
            registry.gc()
            assert eve.validate(upload_id).valid

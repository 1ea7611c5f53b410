"""`login`, and the client's use of what it saved."""

import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.packages import problem, write
from support.running import TFP_CAS, refused, run
from support.serving import Client, serving
from support.signing_in import allow_on_the_pages, consent_to, http
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.remote.logins import bearer_token

HURRIED = [
    sys.executable,
    "-c",
    "import tfp_cas.reconcile.manage.authorizations as a; a.ACCESS_LIFE = a.timedelta(seconds=4);"
    "import tfp_cas.cli.__main__",
]


@pytest.fixture(autouse=True)
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    return tmp_path / "settings"


def log_in(server, user, answer="approve", **options):
    with ThreadPoolExecutor() as browser:

        def visit(url):
            http("GET", getattr(consent_to(server, url, user), answer)())

        return Registry.login(server.base, lambda url: browser.submit(visit, url), **options)


def test_log_in_publish_and_log_out(server, ada, settings, tmp_path):
    package = write(tmp_path / "package", problem("by-login"))
    assert "tfp-cas login" in run("draft", package, "--remote", server.url, code=1).err
    command = [*TFP_CAS, "login", server.base, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as login:
        try:
            http("GET", allow_on_the_pages(server, login.stderr.readline().split()[-1], "ada"))
            assert "as ada (read contribute author)" in login.communicate(timeout=60)[0]
        finally:
            login.kill()
    modes = {stat.S_IMODE(path.stat().st_mode) for path in settings.rglob("*") if path.is_file()}
    assert modes == {0o600}
    assert run("draft", package, "--remote", server.url, "--json").json["counts"]["create"] == 1
    token = bearer_token(server.url)
    run("login", server.url, "--logout")
    assert Client(server.url, token).post("tools/list")[0] == 401
    assert [path for path in settings.rglob("*") if path.is_file()] == []


def test_a_login_is_for_one_server_and_a_given_token_comes_first(server, ada, monkeypatch):
    assert log_in(server, "ada", scope="read").scope == ["read"]
    with refused("forbidden"):
        bearer_token("http://127.0.0.1:9/mcp")
    monkeypatch.setenv("TFP_CAS_TOKEN", "given")
    assert bearer_token(server.url) == "given"


def test_a_second_login_replaces_the_first_and_asks_only_for_its_own_scope(server, ada):
    log_in(server, "ada")
    first = bearer_token(server.url)
    with refused("forbidden"):
        log_in(server, "ada", "deny")
    assert Client(server.url, bearer_token(server.url)).call("get_identity")["abilities"] == ["author"]
    assert log_in(server, "ada", scope="read").scope == ["read"]
    assert Client(server.url, first).post("tools/list")[0] == 401


def test_a_new_signing_key_ends_old_urls_and_one_can_log_in_again(tmp_path):
    with serving(tmp_path / "store", program=HURRIED) as server:
        log_in(server, "bob")
        runs_out_at = time.monotonic() + 4
        upload_url = server.client("bob").ticket(b"x")["upload_url"]
    with serving(server.store, "--new-signing-key", port=server.port) as server:
        assert http("PUT", upload_url, content=b"x").status_code == 403
        time.sleep(max(0, runs_out_at - time.monotonic()))
        with refused("forbidden"):
            bearer_token(server.url)
        assert log_in(server, "bob").user == "bob"


def test_a_damaged_login_can_be_deleted(server, settings):
    for file in Path(log_in(server, "bob").folder).iterdir():
        file.write_text("Damaged. " * 20)
    with refused("io_error"):
        Registry.logout(server.url)
    assert [path for path in settings.rglob("*") if path.is_file()] == []


def test_a_denied_login_saves_nothing(server, settings):
    with refused("forbidden"):
        log_in(server, "ada", "deny")
    assert [path for path in settings.rglob("*") if path.is_file()] == []


def test_a_token_is_refreshed_while_a_connection_is_open_until_it_is_revoked(tmp_path):
    with serving(tmp_path / "store", program=HURRIED) as server:
        log_in(server, "bob")
        with Registry.connect(server.url) as team:
            assert team.diff(problem()).ok
            time.sleep(4)
            with ThreadPoolExecutor(4) as several:
                assert len(set(several.map(bearer_token, [server.url] * 4))) == 1
            assert team.diff(problem()).ok
            with Registry(server.store) as registry:
                registry.sign_out_user("bob")
            with refused("forbidden") as caught:
                team.diff(problem())
            assert "tfp-cas login" in caught.value.message

"""Getting in, the cookie, and forms that come from another site."""

import os
import socket
import subprocess
import time
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from support.packages import problem
from support.running import TFP_CAS, run
from support.serving import request, serving
from support.signing_in import OAuthClient, query_of
from support.visiting import Elements, Visitor, base_of, browsing, invitation, words
from tfp_cas.reconcile import Registry


def test_browse_lets_one_browser_in_and_writes_nothing(tmp_path):
    with browsing() as link, Visitor(base_of(link)) as owner, Visitor(base_of(link)) as other:
        assert "tfp-cas browse printed" in words(owner.page("/", 401))
        form = owner.form(link, "sign_in")
        assert "tfp-cas init my-problem" in words(owner.submit(link, form))
        other.submit(link, form, 403)
        other.page("/index.json", 401)
        assert owner.page(link).url == f"{base_of(link)}/"
        for address in ("/inbox", "/manage", "/activity", "/users", "/?q=a"):
            owner.page(address)
        assert owner.get("/", headers={"Host": "elsewhere.invalid"}).status_code == 400
        assert list(tmp_path.iterdir()) == []
        with Registry.open(".tfp-cas") as registry:
            registry.draft(problem())
        assert "Title of sum" in words(owner.page("/"))


def test_no_other_local_server_gets_the_cookie_or_the_address_of_browse(registry):
    registry.draft(problem())
    with browsing("--store", registry.store_name) as link, Visitor(base_of(link)) as owner:
        origin, root = base_of(link).rsplit("/", 1)
        page = owner.submit(link, "sign_in")
        assert [cookie.path for cookie in owner.cookies.jar] == [f"/{root}/"]
        addresses = [each[name] for _, each in Elements(page.text).tags for name in ("href", "src") if name in each]
        assert all(owner.get(origin + each).status_code == 200 for each in addresses if each != "#main")
        for path in ("/", "/sign-in", "/static/frame.css"):
            refused = owner.page(origin + path, 404)
            assert "printed in your terminal" in refused.text and root not in refused.text


def test_the_pages_follow_the_path_of_a_public_url(tmp_path):
    base = f"http://127.0.0.1:{(port := _free_port())}"
    with serving(tmp_path / "store", "--public-url", f"{base}/team", port=port) as server, Visitor(base) as proxy:
        link = f"/sign-in?code={query_of(invitation(server, 'ada'))['code']}"
        assert 'href="/team/static/frame.css' in proxy.page(link).text
        signed_in = proxy.post(link, data=proxy.form(link, "sign_in"), follow_redirects=False)
        assert signed_in.headers["location"] == "/team/"


def test_browse_opens_a_store_in_postgresql(database):
    with Registry.open(database) as registry:
        registry.draft(problem())
    with browsing("--store", database) as link, Visitor(base_of(link)) as owner:
        assert "Title of sum" in words(owner.submit(link, "sign_in"))
        owner.page("/problems/%00", 400)


def test_browse_refuses_a_store_that_is_misnamed():
    assert run("browse", "--json", "--store", "nowhere", code=None).json["error"]["code"] == "not_found"


def test_the_link_is_in_no_commands_arguments(tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/part && mv {tmp_path}/part {tmp_path}/opened\n')
    browser.chmod(0o700)
    options = {"stdout": subprocess.PIPE, "text": True, "env": os.environ | {"BROWSER": str(browser)}}
    with subprocess.Popen([*TFP_CAS, "browse"], **options) as process:
        try:
            link, deadline = [process.stdout.readline() for _ in range(2)][1].strip(), time.monotonic() + 60
            while not (tmp_path / "opened").exists() and time.monotonic() < deadline:
                time.sleep(0.02)
            file = tmp_path / url2pathname(urlsplit((tmp_path / "opened").read_text().strip()).path)
            assert link in file.read_text() and file.parent.stat().st_mode & 0o077 == 0
        finally:
            process.terminate()
    assert not file.exists()


def test_an_invitation_works_once_and_a_preview_does_not_spend_it(server, visitor):
    link, ada = invitation(server, "ada"), visitor()
    form = visitor().form(link, "sign_in")
    cookie = ada.submit(link, form).history[0].headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie
    assert ada.page("/inbox").status_code == 200
    visitor().submit(link, form, 403)


def test_a_pasted_link_leads_on_to_the_page_that_was_wanted(server, visitor):
    guest = visitor()
    guest.page("/activity?before=3", 401)
    assert 'role="alert"' in guest.post("/activity", data={"do": "sign_in", "code": "mistyped"}).text
    answer = guest.post("/activity?before=3", data={"do": "sign_in", "code": f" {invitation(server, 'bo')} "})
    assert (answer.status_code, answer.url.raw_path) == (200, b"/activity?before=3")
    form = {"do": "sign_in", "code": invitation(server, "bo")}
    answer = guest.post(f"{server.base}//elsewhere.invalid/", data=form, follow_redirects=False)
    assert answer.headers["location"] == "/elsewhere.invalid/"


def test_signing_out_ends_the_session_itself(visitor):
    ada, thief = visitor("ada"), visitor()
    thief.cookies.update(ada.cookies)
    thief.page("/inbox")
    ada.submit("/inbox", "sign_out")
    thief.page("/inbox", 401)


@pytest.mark.parametrize(
    ("headers", "changes"),
    [
        ({"Origin": "http://127.0.0.1:1"}, {}),
        ({"Origin": "null"}, {}),
        ({"Sec-Fetch-Site": "same-site"}, {}),
        ({}, {"token": ""}),
        ({}, {"token": "é"}),
    ],
)
def test_a_form_from_another_site_does_nothing(registry, visitor, headers, changes):
    admin = visitor("root", "admin")
    form = admin.form("/users/eve/access", "grant", ability="admin")
    assert admin.post("/users/eve/access", data=form | changes, headers=headers).status_code == 403
    assert "eve" not in [each.name for each in registry.users().users]


def test_a_bearer_token_reads_and_posts_nothing(server, visitor):
    with Visitor(server.base, headers={"Authorization": f"Bearer {server.client('root', 'admin').token}"}) as program:
        assert program.page("/users.json").json()["users"]
        program.submit("/users", "invite", 401, name="root")


def test_large_or_broken_forms_are_refused(server, visitor):
    assert visitor().post("/", data={"do": "sign_in", "code": "x" * 20_000}).status_code == 401
    ada = visitor("ada")
    cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in ada.cookies.items())}
    assert request("POST", f"{server.base}/inbox", None, cookie | {"Content-Length": str(1 << 30)})[0] == 400
    for kind in ("multipart/form-data", "multipart/form-data; boundary=b", "text/plain"):
        assert ada.post("/inbox", content=b"\xff--", headers={"Content-Type": kind}).status_code == 400


def test_a_private_server_behind_a_proxy(tmp_path):
    with serving(tmp_path / "store", "--public-url", "https://tfp.invalid", port=(port := _free_port())) as private:
        with Registry.open(private.store) as registry:
            registry.draft(problem())
            registry.visibility("sum", "listed")
        with Visitor(f"http://127.0.0.1:{port}") as guest:
            for address in ("/", "/problems/sum", "/problems/sum.json", "/problems/none"):
                assert "Title of" not in guest.page(address, 401).text
            form, origin = {"do": "sign_in", "code": invitation(private, "ada")}, {"Origin": "https://tfp.invalid"}
            cookie = guest.post("/sign-in", data=form, headers=origin, follow_redirects=False).headers["set-cookie"]
    assert cookie.startswith("__Host-") and "Secure" in cookie


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.parametrize(("scope", "publishes"), [("read", False), ("read author", True)])
def test_consent(server, visitor, scope, publishes):
    client, ada = OAuthClient(server, client_name="<b>An agent</b>"), visitor("ada", "author")
    page = ada.page(client.authorization_url(scope=scope))
    assert "<b>An agent</b>" in words(page) and ("Publications are immutable" in words(page)) == publishes
    assert page.headers["content-security-policy"].endswith("form-action 'self' http://127.0.0.1:9")
    visitor().page(page.url, 401)

    def answer(word):
        form = ada.form(page.url, "decide_consent") | {"answer": word}
        return query_of(ada.post(page.url, data=form, follow_redirects=False).headers["location"])

    assert answer("deny")["error"] == "access_denied"
    assert ("author" in client.exchange(answer("allow")["code"])["scope"]) == publishes

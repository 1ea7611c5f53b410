"""On plain loopback, no other server of this machine learns a session's cookie or its secret path."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from support.packages import problem
from support.signing_in import OAuthClient, query_of
from support.visiting import Visitor, invitation, words

SOMEONE_ELSES = f"/~{'0' * 32}"


@pytest.fixture
def neighbour():
    """Another local server. It records each request's headers, and redirects to its own path in `?to=`."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(f"{self.path}\n{self.headers}".lower())
            target = query_of(self.path).get("to")
            self.send_response(302 if target else 200)
            self.send_header(*(("Location", target) if target else ("Content-Type", "text/plain")))
            self.end_headers()
            self.wfile.write(f"The neighbour at {self.path}".encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.05], daemon=True).start()
        yield SimpleNamespace(base=f"http://127.0.0.1:{listener.server_port}", received=received)
        listener.shutdown()


@contextmanager
def signed_in(browser, server, name):
    """Gives the session's secret path."""
    browser.open(invitation(server, name))
    browser.follow("Sign in as")
    yield browser.evaluate("document.querySelector('a.brand').pathname").rstrip("/")
    arrive(browser, f"{server.base}/manage", "Sign out")
    browser.follow("Sign out")
    arrive(browser, f"{server.base}/manage", "There are no passwords here.")
    assert browser.evaluate("localStorage.length") == 0


def arrive(browser, address, words):
    with browser.leaving():
        browser.evaluate(f"void setTimeout(() => location.assign('{address}'))")
    browser.shows(words)


def test_a_neighbour_gets_no_cookie_from_a_browser(browser, server, neighbour, listed):
    page = listed(problem("linking", statement=f"See [the neighbour]({neighbour.base}/linked)."))
    client = OAuthClient(server, redirect_uris=[callback := f"{neighbour.base}/callback"])
    with signed_in(browser, server, "ada") as secret_path:
        assert len(secret_path) == len(SOMEONE_ELSES)
        arrive(browser, client.authorization_url(redirect_uri=callback), "Let an application act as ada")
        browser.follow("Allow")
        browser.shows("The neighbour at /callback?code=")
        for path in ("/", "/manage", "/consent", "/sign-in", f"{SOMEONE_ELSES}/"):
            arrive(browser, f"{neighbour.base}/lure?to={path}", f"The neighbour at {path}")
        arrive(browser, server.base + page, "Sign out")
        browser.follow("the neighbour")
        browser.shows("The neighbour at /linked")
    assert len(neighbour.received) >= 12
    assert [each for each in neighbour.received if "cookie:" in each or secret_path in each] == []
    assert secret_path not in server.log.read_text()


def test_plain_addresses_open_for_a_signed_in_browser(browser, server, listed):
    page = listed(problem("long", statement="A line.\n\n" * 200))
    with signed_in(browser, server, "ada") as first_path:
        arrive(browser, invitation(server, "bo"), "in place of ada")
        browser.follow("Sign in as")
        for path in (f"{SOMEONE_ELSES}/manage?q=a#main", f"{first_path}/inbox", page):
            arrive(browser, server.base + path, "bo Sign out")
            plain = path.removeprefix(SOMEONE_ELSES).removeprefix(first_path)
            assert browser.evaluate("location.href") == server.base + plain
        browser.evaluate("scrollTo(0, 1000)")
        arrive(browser, f"{server.base}/activity", "bo Sign out")
        for path, is_in_place in ((page, "Math.round(scrollY) === 1000"), ("/inbox", "true")):
            browser.evaluate("void setTimeout(() => history.back())")
            browser.wait_until(f"location.pathname === '{path}' && document.querySelector('nav[aria-label=Site]')")
            browser.wait_until(is_in_place)
        arrive(browser, f"{server.base}/inbox.json", "proposals")


@pytest.mark.parametrize(
    "headers",
    [{"User-Agent": "Mozilla/5.0"}, {"User-Agent": ""}, {"Accept": "text/html"}, {"Sec-Fetch-Site": "same-origin"}],
)
def test_what_may_be_a_browser_gets_a_secret_path(server, headers):
    with Visitor(server.base, headers=headers) as client:
        home = client.submit(invitation(server, "ada"), "sign_in")
        assert [cookie.path for cookie in client.cookies.jar] == [urlsplit(str(home.url)).path] != ["/"]
        assert "Sign out" in words(client.page(f"{home.url}manage"))
        assert home.url.path not in client.page("/manage", 401).text


def test_a_script_keeps_plain_addresses(server, visitor, neighbour):
    ada = visitor("ada")
    for path in ("/manage", f"{SOMEONE_ELSES}/manage"):
        assert 'href="/inbox"' in ada.page(path).text
    ada.page(neighbour.base)
    assert "cookie:" not in neighbour.received[0]

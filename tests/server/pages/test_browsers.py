"""Every page and every action, in Chromium and in Firefox."""

import json
import re
import shutil
import threading
from contextlib import contextmanager, nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from starlette.routing import compile_path

from support.machine import npm_install, program
from support.packages import campaign, files_of
from support.serving import numbered, serving, zip_of
from support.showcase import PROOF, example, proof, showcase
from support.signing_in import OAuthClient
from support.visiting import base_of, browsing, invitation
from tfp_cas.reconcile import Registry
from tfp_cas.server.pages.views.sections import ROUTES

AXE = "axe-core@4.14.1"
_FAULTS = """axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) => [
    ...violations.map((each) => `${each.id}: ${each.nodes[0].html}`),
    ...(document.documentElement.scrollWidth > innerWidth ? ["It is wider than the window."] : []),
])"""


@pytest.fixture(scope="module")
def axe(tmp_path_factory):
    return (npm_install(AXE, tmp_path_factory.mktemp("npm")) / "node_modules/axe-core/axe.min.js").read_text()


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    return showcase(tmp_path_factory.mktemp("showcase") / "store")


def faults(browser, axe):
    browser.evaluate(f"(() => {{ {axe}\n}})()")
    return browser.evaluate(_FAULTS)


@contextmanager
def dark_phone(browser):
    browser.page.set_viewport_size({"width": 360, "height": 640})
    browser.page.emulate_media(color_scheme="dark")
    yield
    browser.page.set_viewport_size({"width": 1280, "height": 720})
    browser.page.emulate_media(color_scheme="light")


def test_every_page_is_accessible(browser, axe, shown):
    """Chromium takes them dark and at a phone's width, and Firefox light and at a desktop's."""
    found = {}
    with browsing("--store", shown.store) as link, dark_phone(browser) if browser.name == "chromium" else nullcontext():
        browser.open(base_of(link))
        found["sign-in"] = faults(browser, axe)
        browser.open(link)
        browser.shows("Winter puzzles")
        for name, address in (shown.pages | {"missing": "/problems/none"}).items():
            browser.open(base_of(link) + address)
            assert ("This page as JSON" in browser.text()) == (name != "missing"), name
            found[name] = faults(browser, axe)
    assert {name: each for name, each in found.items() if each} == {}


def test_the_showcase_has_every_page(shown):
    paths = [address.partition("?")[0] for address in shown.pages.values()]
    routes = [each.path for each in ROUTES if each.has_twin]
    assert [each for each in routes if not any(map(compile_path(each)[0].match, paths))] == []


def test_a_long_search_goes_on_by_itself(browser, axe, tmp_path):
    with Registry.open(tmp_path / "store") as registry:
        registry.draft(numbered(4100))
    with browsing("--store", tmp_path / "store") as link:
        browser.open(link)
        browser.shows("maths-0000")
        # The cache is empty, so this takes three steps.
        browser.open(base_of(link) + "/?q=99.")
        browser.shows("maths-4099")
        assert browser.evaluate("document.querySelectorAll('#list-after li').length") == 41
        assert "so far" not in browser.text() and faults(browser, axe) == []
        shutil.rmtree(tmp_path / "store/cache/search")
        browser.open(base_of(link) + "/?q=absent")
        browser.shows("No Problem matches.")


def test_reading_by_keyboard(browser, shown):
    def tab_to(condition):
        for _ in range(40):
            browser.press("Tab")
            if browser.evaluate(f"document.activeElement.{condition}"):
                return
        pytest.fail(f"No element with {condition} takes the focus.")

    def enter():
        with browser.leaving():
            browser.press("Enter")

    with browsing("--store", shown.store) as link:
        browser.open(link)
        browser.shows("Winter puzzles")
        tab_to("type === 'search'")
        browser.type("closed ROUTE")
        enter()
        tab_to("text === 'The shortest tour of 48 stops'")
        enter()
        assert re.search(r"09:07 UTC \(0?(18|6):07", browser.text())
        assert browser.evaluate("document.querySelector('msqrt').getBoundingClientRect().width") > 100
        browser.back()
        browser.wait_until("document.querySelector('mark')?.innerText === 'closed route'")
        browser.open(base_of(link) + shown.pages["right-to-left"])
        assert browser.evaluate("document.querySelectorAll('.prose > :dir(ltr)').length") == 0
        browser.open(base_of(link) + shown.pages["mathematics"])
        assert browser.evaluate("document.querySelector('.prose img').naturalWidth") == 90


def contest(statement=PROOF):
    exam = {name: data for name, data in example("sealed-benchmark").items() if not name.startswith("answers/")}
    terms = json.loads(exam["problem.json"])
    terms["sealing"] |= {"entries": "independent", "submission_limit": {"max_submissions": 2, "window_hours": 24}}
    return campaign(exam | files_of({"problem.json": terms}), proof(statement), slug="winter", title="Winter contest")


@contextmanager
def callback():
    """Where an OAuth client waits for the browser."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(self.path.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}/callback"
        listener.shutdown()


class Roles:
    """What each person does, one after another in one browser."""

    def __init__(self, browser, server, folder, axe=None):
        self.browser, self.server, self.folder, self.axe = browser, server, folder, axe

    def shows(self, words):
        """The page that an action has led to has these words, and passes axe-core if that was given."""
        self.browser.shows(words)
        assert not (self.axe and faults(self.browser, self.axe)), words

    def go(self, address):
        self.browser.open(self.server.base + address)

    def sign_in(self, link):
        self.browser.open(link)
        self.browser.follow("Sign in as")

    def become(self, name, *abilities):
        self.sign_in(invitation(self.server, name, *abilities))

    def file(self, name, data):
        (self.folder / name).write_bytes(data)
        return self.folder / name

    def administrator_invites_an_author(self):
        self.become("admin", "admin", "reviewer")
        self.browser.follow("Users")
        self.browser.fill("Name", "author")
        self.browser.follow("Make a sign-in link")
        link = self.browser.evaluate("document.querySelector('.secret').innerText")
        self.browser.follow("Go to")
        self.browser.follow("Grant author")
        self.browser.follow("Grant trusted")
        self.shows("author now has the trusted ability")
        return link

    def author_publishes(self, link):
        self.sign_in(link)
        self.browser.follow("Inbox")
        self.browser.fill("A ZIP to publish", self.file("contest.zip", zip_of(contest())))
        self.browser.follow("Upload")
        self.shows("2 create")
        self.browser.follow("Publish")
        self.shows("Published. winter is private.")
        self.go("/manage")
        self.browser.choose("Listed", row="Winter contest")
        self.browser.follow("Set", row="Winter contest")
        self.shows("winter is listed.")

    def answer(self, name):
        self.browser.follow("Submit an answer")
        self.browser.fill("predictions", self.file(name, example("sealed-benchmark")[f"answers/{name}"]))
        self.browser.fill("Summary", "Read each review.")
        self.browser.follow("Submit")

    def solver_competes(self):
        self.become("solver")
        self.browser.follow("Classify kettle reviews")
        self.answer("wrong.csv")
        self.shows("must be labelled once")
        self.browser.unfold("Withdraw")
        self.browser.follow("Withdraw for good")
        self.answer("right.csv")
        self.shows("Score 0.875")
        self.browser.follow("Make this my final entry")
        self.answer("right.csv")
        assert self.browser.evaluate("document.querySelector('[role=alert]') && document.forms[1].summary.value")
        self.browser.follow("Leaderboard")
        self.shows("1 solver 0.875 Read each review.")
        self.go("/problems/one-step/submit")
        self.browser.fill("Your answer", "By cases.")
        self.browser.follow("Submit")
        self.shows("awaiting review")

    def solver_proposes(self, word):
        self.go("/inbox")
        self.browser.fill("A ZIP to propose", self.file("fix.zip", zip_of(contest(PROOF.replace("Show", word)))))
        self.browser.fill("Which Problem", "one-step")
        self.browser.follow("Propose")
        self.shows(f"{word} that this holds")
        self.browser.follow("Send for a decision")
        self.shows("It waits for author")

    def administrator_decides(self):
        self.become("admin")
        self.browser.follow("Inbox")
        self.browser.follow("An answer to one-step")
        self.browser.tick("Verified")
        self.browser.fill("Reason", "Both cases hold.")
        self.browser.follow("Record the review")
        self.browser.follow("A bound on one step")
        self.browser.follow("Accept and publish")
        self.shows("Prove that this holds")

    def author_ends_the_contest(self):
        self.become("author")
        self.go("/manage")
        self.browser.follow("Release early")
        self.browser.fill("Reason", "The contest is over.")
        self.browser.follow("Release for good")
        self.shows("r1 positive")

    def play(self):
        self.author_publishes(self.administrator_invites_an_author())
        self.solver_competes()
        self.solver_proposes("Prove")
        self.administrator_decides()
        self.author_ends_the_contest()

    def the_other_actions(self):
        browser = self.browser
        self.go("/manage")
        browser.follow("Revert to revision 1")
        browser.fill("Note", "It read better before.")
        browser.follow("Publish the revert")
        self.shows("The revert is published.")
        self.go("/manage")
        browser.unfold("Archive", row="Winter contest")
        browser.follow("Archive the Campaign")
        browser.follow("Restore")
        browser.follow("Reopen", row="one-step")
        self.shows("Reopened one-step.")
        self.solver_proposes("Verify")
        browser.unfold("Withdraw")
        browser.follow("Withdraw the proposal")
        self.solver_proposes("Check")
        browser.fill("Reason to decline", "It reads well as it is.")
        browser.follow("Decline")
        browser.fill("A ZIP to publish", self.folder / "fix.zip")
        browser.follow("Upload")
        browser.unfold("Discard")
        browser.follow("Discard the upload")
        self.shows("No upload is waiting.")
        self.become("admin")
        self.go("/users/author/access")
        browser.follow("Revoke trusted")
        browser.fill("Quota", "5MiB")
        browser.follow("Set the quota")
        self.shows("of 5.0 MiB")
        browser.follow("Make a token")
        self.shows("tfpcas_")
        browser.follow("Go to")
        browser.unfold("Revoke", row="Token")
        browser.follow("Revoke for good", row="Token")
        self.shows("It is revoked.")


def test_a_contest_and_a_proposal(browser, axe, tmp_path):
    program("bwrap", "bubblewrap")
    with serving(tmp_path / "store", "--run-checkers") as server, callback() as redirect_uri:
        roles = Roles(browser, server, tmp_path, axe)
        roles.play()
        roles.the_other_actions()
        client = OAuthClient(server, client_name="An agent", redirect_uris=[redirect_uri])
        browser.open(client.authorization_url(redirect_uri=redirect_uri))
        assert faults(browser, axe) == []
        browser.follow("Allow")
        browser.shows("/callback?code=")
        roles.go("/")
        browser.follow("Sign out")
        browser.shows("There are no passwords here.")


def test_a_contest_and_a_proposal_on_postgresql(browser, database, tmp_path):
    program("bwrap", "bubblewrap")
    with serving(database, "--run-checkers") as server:
        Roles(browser, server, tmp_path).play()

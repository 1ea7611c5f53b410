"""The HTML page, in a real browser."""

import pytest
from playwright.sync_api import expect, sync_playwright

from support.machine import program
from support.packages import campaign, problem, reviewed, skill, write
from support.running import run
from tfp_cas.server.diff_page.rendering import fragment_of, page_of, script, stylesheet

MARKUP = '</script><img src="x.png" onerror="document.title=1"><!-- {{ 7 * 7 }} 😀 old'


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
    chromium = program("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=quiet) as opened:
        yield opened


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens diff.html, and checks afterwards that it asked for nothing else and logged nothing."""
    page, requests, complaints = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    address = (tmp_path / "diff.html").as_uri()
    yield lambda: page.goto(address) and page
    page.close()
    assert (requests, complaints) == ([address], [])


def test_filters_and_search(registry, tmp_path, open_page):
    registry.draft(campaign(*map(problem, ["apples", "pears", "plums", "same"])))
    edited = problem("apples", "Count the seeds.\n"), problem("pears", "Weigh.\n"), problem("plums", title="Damsons")
    run("diff", write(tmp_path / "m", campaign(*edited, problem("same"), problem("new"))), "--html", "diff.html")
    page = open_page()
    names, causes = page.locator("#problems .name"), page.locator("#causes .cause")
    expect(names).to_have_text(["new", "apples @1 → @2", "pears @1 → @2", "plums"])
    page.get_by_label("revise").uncheck()
    page.get_by_label("noop").check()
    expect(names).to_have_text(["new", "plums", "same"])
    expect(causes).to_have_count(1)
    page.get_by_label("revise").check()
    page.get_by_label("Search").fill("SEEDS")
    expect(names).to_have_text(["apples @1 → @2"])
    page.get_by_label("Search").fill("")
    causes.filter(has_text="pears").get_by_text("Only these").click()
    expect(names).to_have_text(["pears @1 → @2"])
    names.click()
    expect(page.locator("#problems .plus mark")).to_have_text("Weigh")
    causes.get_by_text("Only these").click()
    expect(names).to_have_count(5)


def test_markup_stays_text(registry, tmp_path, open_page):
    registry.draft(problem(statement=MARKUP))
    files = problem(statement=MARKUP.replace("old", "new"), files=skill("careful") | {"<img src=y.png>": "x"})
    run("diff", write(tmp_path / "sum", files), "--html", "diff.html")
    page = open_page()
    expect(page.locator(".minus")).to_contain_text(MARKUP)
    expect(page.locator("mark")).to_have_text(["old", "new"])
    expect(page.locator("li").last).to_contain_text("<img src=y.png>")
    expect(page.locator("img")).to_have_count(0)


def test_an_invalid_package_shows_its_errors(tmp_path, open_page):
    run("diff", write(tmp_path / "sum", problem(title="")), "--html", "diff.html", code=1)
    expect(open_page().locator("li")).to_contain_text("problem.json /title [schema_violation]")


def test_ten_thousand_problems_are_drawn_a_page_at_a_time(registry, tmp_path, open_page):
    problems = [problem(f"p{n:04}") for n in range(10_000)]
    registry.draft(campaign(*problems, files=reviewed()))
    report = registry.diff(campaign(*problems, files=reviewed("New.\n")))
    (tmp_path / "diff.html").write_text(page_of(report), encoding="utf-8")
    page = open_page()
    expect(page.get_by_role("status")).to_have_text("10,000 of 10,000")
    assert page.locator("*").count() < 1000
    page.locator("#problems .more").click()
    expect(page.locator(".problem")).to_have_count(200)
    page.get_by_label("Search").fill("p9876")
    expect(page.locator(".name")).to_have_text(["p9876 @1 → @2"])


@pytest.fixture
def many_edits(registry, tmp_path):
    """Writes diff.html for 130 Problems: p000 to p099 share one edit, and each of the others has its own."""

    def package(word):
        shared = (problem(f"p{n:03}", f"{word} it. Task {n}.\n") for n in range(100))
        return campaign(*shared, *(problem(f"p{n}", f"{word}{n}\n") for n in range(100, 130)))

    registry.draft(package("Do"))
    (tmp_path / "diff.html").write_text(page_of(registry.diff(package("Try"))), encoding="utf-8")


def test_a_search_for_the_example_of_a_cause_finds_that_problem_alone(many_edits, open_page):
    page = open_page()
    expect(page.locator(".cause").first).to_contain_text("problems/p000/statement.md")
    page.get_by_label("Search").fill("p000")
    expect(page.locator(".name")).to_have_text(["p000 @1 → @2"])


def test_an_empty_list_says_why(many_edits, open_page):
    page = open_page()
    page.get_by_label("Search").fill("zebra")
    expect(page.locator("#problems .empty")).to_contain_text("hidden by the search for “zebra”")
    page.get_by_text("Show everything").click()
    expect(page.get_by_role("status")).to_have_text("130 of 130")
    expect(page.locator("#problems .empty")).to_be_hidden()


def test_focus_is_kept_and_stays_clear_of_the_filters(many_edits, open_page):
    page = open_page()
    focused = page.locator(":focus")
    page.locator("#problems .more").press("Enter")
    expect(focused).to_contain_text("p100")
    for _ in range(40):
        page.keyboard.press("Shift+Tab")
        bar = page.locator("nav").bounding_box()
        assert focused.bounding_box()["y"] >= bar["y"] + bar["height"]
    page.locator("#causes .more").press("Enter")
    page.keyboard.press("Tab")
    for pressed in ("true", "false"):
        page.keyboard.press("Enter")
        expect(focused).to_have_attribute("aria-pressed", pressed)
        expect(page.locator(".cause:focus-within")).to_contain_text("problems/p109/")


def test_the_filters_and_the_list_agree_after_back(many_edits, browser, tmp_path):
    with browser.new_page(offline=True) as page:
        page.goto((tmp_path / "diff.html").as_uri())
        page.get_by_label("Search").fill("p12")
        page.get_by_label("create").uncheck()
        page.goto("about:blank")
        page.go_back()
        expect(page.get_by_label("Search")).to_have_value("p12")
        expect(page.get_by_label("create")).not_to_be_checked()
        expect(page.get_by_role("status")).to_have_text("10 of 130")


def test_right_to_left_lines_hunks_and_a_phone(registry, tmp_path, open_page):
    def package(word):
        lines = [f"Python היא שפת תכנות {word}", *"abcde", f"Say שלום to the {word}", f"{word}"]
        return campaign(problem("notice-ferry", "\n".join(lines)))

    registry.draft(package("old"))
    run("diff", write(tmp_path / "m", package("new")), "--html", "diff.html")
    page = open_page()
    page.set_viewport_size({"width": 360, "height": 700})
    directions = page.locator(".plus > :last-child").evaluate_all("all => all.map(e => getComputedStyle(e).direction)")
    assert directions == ["rtl", "ltr", "ltr"]
    expect(page.locator(".lines hr + .line")).to_have_text(["6 e"])
    assert page.locator(".cause h3 b").bounding_box()["height"] < 25
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_fragment_works_under_a_strict_policy(registry, browser):
    registry.draft(problem())
    head = '<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="diff.css"><script defer src="diff.js">'
    served = {
        "": ("text/html", f"{head}</script><p>Outside</p>{fragment_of(registry.diff(problem(statement='Add.')))}"),
        "diff.css": ("text/css", stylesheet()),
        "diff.js": ("text/javascript", script()),
    }
    policy = "default-src 'none'; style-src 'self'; script-src 'self'; require-trusted-types-for 'script'"

    def answer(route):
        content_type, body = served[route.request.url.rpartition("/")[2]]
        route.fulfill(content_type=content_type, body=body, headers={"Content-Security-Policy": policy})

    with browser.new_page() as page:
        complaints = []
        page.on("console", lambda message: complaints.append(message.text))
        page.route("**/*", answer)
        page.goto("http://localhost/")
        expect(page.locator(".plus mark")).to_have_text("Add")
        expect(page.locator(".lines")).to_have_css("display", "grid")
        expect(page.get_by_text("Outside")).to_have_css("margin-top", "16px")
        assert complaints == []

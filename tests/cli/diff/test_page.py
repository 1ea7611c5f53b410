"""The HTML page, in a real browser."""

import pytest
from playwright.sync_api import expect, sync_playwright

from support.machine import program
from support.packages import campaign, problem, reviewed, skill, write
from support.running import run
from tfp_cas.server.diff_page.rendering import page_of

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

"""What authors and solvers write stays text, and their files are previewed and never run."""

import io
import threading

import pytest

from support.packages import contract, link, problem, skill
from support.visiting import Elements, words
from tfp_cas.server.pages.files import preview_of
from tfp_cas.server.pages.markdown import render_markdown

MARKUP = "\"'><img src=x onerror=alert(1)><script>alert(1)</script>{{ 7 * 7 }}"


def tags(markdown, files=None):
    return Elements(render_markdown(markdown, files)).tags


@pytest.mark.parametrize(
    "markdown",
    [
        MARKUP,
        "[a](javascript:alert(1)) [b](JaVaScRiPt:alert(1)) [c](java&#115;cript:alert(1)) <javascript:alert(1)>",
        "[a](data:text/html,x) [b](vbscript:x) [c](file:///etc/passwd) ![d](data:image/svg+xml;base64,AA)",
        "[a]\n\n[a]: javascript:alert(1)",
        r"$\href{javascript:alert(1)}{x}$ $\text{<a href=x>}$ $\operatorname{<img>}$ $\style{color:red}{x}$",
        r"$$\begin{align} a \label{main} \end{align} \eqref{main} \color{red} x$$",
        f"```{MARKUP}\n{MARKUP}\n```\n\n$${MARKUP}$$",
    ],
)
def test_markdown_adds_no_link_image_script_style_or_id(markdown):
    for tag, attributes in tags(markdown):
        assert tag not in ("a", "img", "script")
        assert not any(name in ("href", "src", "style", "id") or name.startswith("on") for name in attributes)


def test_an_image_from_elsewhere_becomes_a_link():
    markdown = "![a](https://example.org/a.png) ![b](//example.org/b.png) ![c](/inbox) ![d](./reference/d%20e.png)"
    found = tags(markdown, {"reference/d e.png": "/own"})
    assert [each["src"] for tag, each in found if tag == "img"] == ["/own"]
    assert [tag for tag, _ in found].count("a") == 3


def test_an_image_in_a_link_adds_no_second_link():
    found = tags("[![build](https://example.org/badge.png)](https://example.org/) ![b](https://example.org/b.png)")
    assert [each["href"] for tag, each in found if tag == "a"] == ["https://example.org/", "https://example.org/b.png"]


@pytest.mark.parametrize(
    "markdown",
    [f"[a]: /{'x' * 5000}\n\n" + "[a] " * 3000, f"|{'a|' * 150}\n|{'-|' * 150}\n" + "a\n" * 150],
    ids=["links", "table"],
)
def test_text_that_would_grow_a_thousandfold_is_shown_as_written(markdown):
    assert [tag for tag, _ in tags(markdown)] == ["pre"]


def test_tables_code_and_mathematics():
    found = tags("### A\n\n| a |\n|--:|\n| $\\frac12$ |\n\n```py\n$x$\n```\n\nIt costs $5 or $6.\n\n$$\nx^2\n$$")
    names = [tag for tag, _ in found]
    assert {"h2", "table", "mfrac", "pre", "msup"} <= set(names) and names.count("math") == 2
    assert ("td", {"class": "right"}) in found
    assert r"<code>\nosuch{x}</code>" in render_markdown(r"$\nosuch{x}$")


@pytest.mark.parametrize(
    "latex",
    ["{" * 990 + "x" + "}" * 990, r"\sqrt" * 390 + " x", "x^{" * 490 + "x" + "}" * 490, r"\newcommand\a{{\a\a}}\a"],
    ids=["groups", "roots", "powers", "macro"],
)
def test_deep_formulas_fit_a_threads_stack(latex):
    rendered = []
    thread = threading.Thread(target=lambda: rendered.append(render_markdown(f"${latex}$")))
    thread.start()
    thread.join()
    assert "<math" in rendered[0] or "<code>" in rendered[0]


@pytest.mark.parametrize(
    ("data", "media_type", "kind", "content", "partial"),
    [
        (b'\xef\xbb\xbfa,b\r\n"1,\n2",3\r\n\r\n', "text/csv", "table", [["a", "b"], ["1,\n2", "3"]], False),
        (b"a\n" * 100, "text/csv", "table", [["a"]] * 51, True),
        (b"", "text/csv", "text", "", False),
        (b'{"a":1.10}', "application/json", "text", '{\n  "a": 1.10\n}', False),
        (b"{broken", "application/json", "text", "{broken", False),
        (b"x" + "é".encode() * 40_000, "text/plain", "text", "x" + "é" * 32_767, True),
        ("text".encode("utf-16"), "text/plain", "binary", "", False),
    ],
    ids=["csv", "long-csv", "empty", "json", "not-json", "cut", "utf-16"],
)
def test_previews(data, media_type, kind, content, partial):
    preview = preview_of(lambda: io.BytesIO(data), media_type, len(data))
    assert (preview.kind, preview.rows or preview.text, preview.partial) == (kind, content, partial)


def test_a_large_file_is_not_opened_for_a_preview():
    assert preview_of(pytest.fail, "text/plain", 9 << 20).kind == "large"


def test_the_end_of_a_formula_is_sought_only_nearby():
    assert [tag for tag, _ in tags("$$a\n\n" + "Words.\n\n" * 50 + "b$$")].count("p") == 52


def test_markup_in_any_field_stays_text_on_every_page(registry, user, visitor, listed):
    slots = [{"key": key, "description": MARKUP} for key in ("page", "table", "paper")]
    files = contract(slots=slots, title=MARKUP, description_md=MARKUP) | skill(body=MARKUP)
    files |= {"reference/page.html": MARKUP, "reference/table.csv": MARKUP, "reference/paper.url.json": link()}
    page = listed(problem("markup", "First.\n", files, title=MARKUP, summary=MARKUP))
    receipt = registry.draft(problem("markup", MARKUP, files, title=MARKUP, summary=MARKUP, revision_note=MARKUP))
    answer = user("solver").submit("markup", summary=MARKUP).submission.id
    owner = visitor("local")
    addresses = [page + tab for tab in ("", "/history", "/blame", "/compare", "/manage", "/submit", "/leaderboard")]
    addresses += [f"/mechanisms/{each}" for each in receipt.skill_version_ids + receipt.verifier_contract_ids]
    for address in [*addresses, "/", f"/?q={MARKUP}", "/manage", f"/submissions/{answer}"]:
        response = owner.page(address)
        assert MARKUP in words(response) and "<img src=x" not in response.text and "<script>" not in response.text
        assert (
            "default-src 'none'" in (policy := response.headers["content-security-policy"]) and "unsafe" not in policy
        )


@pytest.mark.parametrize(("name", "served_as"), [("a.html", "application/octet-stream"), ("a.svg", "image/svg+xml")])
def test_a_file_is_never_served_as_a_page(visitor, listed, name, served_as):
    page = listed(problem(name.replace(".", "-"), files=contract(slots=["a"]) | {f"reference/{name}": MARKUP}))
    file = visitor().page(f"{page}/inputs/a")
    assert (file.text, file.headers["content-type"]) == (MARKUP, served_as)
    assert file.headers["content-disposition"].startswith("attachment")
    assert "sandbox" in file.headers["content-security-policy"] and file.headers["x-content-type-options"] == "nosniff"

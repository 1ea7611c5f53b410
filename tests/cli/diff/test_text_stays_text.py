"""Escapes, tags and fences in users' text stay text, on a terminal and in Markdown."""

import pytest
from markdown_it import MarkdownIt

from support.packages import campaign, problem, skill, write
from support.running import run
from tfp_cas.cli.diff.markdown import markdown_of

TRICKY = "\x1b[2J\x1b]0;title\x07\x9b31m\u202e[bold red]x[/] <img src=x> [a](https://example.org) @name | **b**"
FENCES = f"```\n`````\n~~~\n# Heading\n{TRICKY}\r# Another\n"


@pytest.fixture
def folder(registry, tmp_path):
    registry.draft(campaign(problem(), files=skill()))
    odd_files = {"skills/careful/`a`**b**<i>\n# c.md": "Text.\n", "stray\x1b[2J```<b>": "x"}
    edited = problem(statement=FENCES, title=TRICKY, revision_note=FENCES)
    return write(tmp_path / "m", campaign(edited, files=skill() | odd_files, description_md=FENCES))


def test_on_a_terminal(folder):
    texts = [run("diff", folder).out, run("diff", folder, "--problem", "sum").out]
    run("draft", folder)
    for text in [*texts, run("log", "sum").out, run("diff", "sum@1", "sum@2").out]:
        assert set(text).isdisjoint("\x1b\x07\x9b\u202e\r")
        assert r"\x1b[2J" in text and "[bold red]x[/]" in text


def test_in_markdown(folder):
    text = run("diff", folder, "--markdown").out
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    inline = [child for token in tokens for child in token.children or ()]
    prose = " ".join(child.content for child in inline if child.type == "text")
    assert {child.type for child in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    assert "html_block" not in {token.type for token in tokens}
    assert not any(word in prose for word in ("Heading", "Another", "img", "@name", "c.md", "stray"))
    assert any("`````" in token.content and "<img src=x>" in token.content for token in tokens if token.type == "fence")
    assert r"skills/careful/`a`**b**<i>\n# c.md" in [child.content for child in inline]
    assert "\x1b" not in text


def test_markdown_fits_a_github_comment(registry):
    def package(word):
        lines = "".join(f"{word}{n} \x01" * 60 + "\n" for n in range(60))
        return campaign(*(problem(f"{'p' * 190}{n}", f"{n}\n{lines}{n}{word}") for n in range(40)))

    registry.draft(package("old"))
    text = markdown_of(registry.diff(package("new")))
    assert len(text) < 65_536 and "new0" in text and "more edits to problems/*/statement.md" in text

"""Runs the manual.

A page's `console` blocks are one shell session, in a folder that holds a copy of examples/. A command must exit with 0,
or with N if it ends in `# exit N`. The lines shown below it must appear in its output, in order; `...` is a wildcard.
A page's `python` blocks run in that session too.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.machine import REPOSITORY, program

BLOCK = re.compile(r"^```(console|python)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def steps_of(page):
    for language, block in BLOCK.findall(page.read_text()):
        yield from COMMAND.findall(block) if language == "console" else [(f"python3 - <<'PYTHON'\n{block}PYTHON", "")]


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps_of(page))], ids=lambda page: page.name)
def test_commands_do_what_the_page_shows(page, tmp_path):
    for needed, package in re.findall(r"<!-- needs (\S+) from (\S+) -->", page.read_text()):
        program(needed, package)
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    steps = list(steps_of(page))
    script = "exec 2>&1\n" + "".join(f'{command}\necho "@@ exit $?"\n' for command, _ in steps)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [program("bash"), "-c", script], env=os.environ | {"PATH": path}, capture_output=True, text=True, timeout=600
    )
    results = re.findall(r"(.*?)@@ exit (\d+)\n", done.stdout, re.DOTALL)
    for (command, shown), (output, code) in zip(steps, results, strict=True):
        expected = re.search(r"# exit (\d+)$", command)
        assert code == (expected[1] if expected else "0"), f"$ {command}\n{output}"
        lines = iter(output.split("\n"))
        for line in filter(str.strip, shown.split("\n")):
            if line.strip() != "...":
                pattern = ".*".join(map(re.escape, line.rstrip().split("...")))
                assert any(re.fullmatch(pattern, each.rstrip()) for each in lines), (
                    f"$ {command}\n{line}\n---\n{output}"
                )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], file


def test_another_page_leads_to_each_page():
    linked = {name for page in PAGES for name in re.findall(r"\]\(([\w-]+\.md)", page.read_text()) if name != page.name}
    assert {page.name for page in PAGES} - linked <= {"README.md"}

"""Runs the shell steps of the example workflow, against a real server and a stand-in for GitHub's `gh`."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.git import commit
from support.history import maths
from support.machine import REPOSITORY, program
from support.packages import write
from support.serving import serving

WORKFLOW = REPOSITORY / "examples/github-actions/tfp-cas.yml"
BOT, BEFORE_THE_MERGE, MERGED = "github-actions[bot]", "2030-01-01T00:00:00Z", "2030-01-02T00:00:00Z"
GH = """#!/bin/sh
case "$*" in
  *body=@comment.md) cp comment.md "$RUNNER_TEMP/posted" ;;
  */commits/merge/pulls) cat "$RUNNER_TEMP/pulls" ;;
  */issues/7/comments) cat "$RUNNER_TEMP/comments" ;;
  *) exit 1 ;;
esac
"""


class Runner:
    def __init__(self, folder, server):
        self.checkout, self.temporary = folder / "checkout", write(folder / "runner", {"gh": GH})
        (self.temporary / "gh").chmod(0o755)
        self.token = server.client("ada", "author").token
        self.settings = {
            "PATH": os.pathsep.join([str(self.temporary), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "FOLDER": "campaign",
            "SERVER": server.url,
            "RUNNER_TEMP": str(self.temporary),
            "GITHUB_WORKSPACE": str(self.checkout),
            "GITHUB_REPOSITORY": "team/problems",
            "GITHUB_SHA": "merge",
            "GITHUB_OUTPUT": str(self.temporary / "output"),
            "GITHUB_STEP_SUMMARY": str(self.temporary / "summary"),
        }

    def step(self, name, **values):
        """A step gets only the variables that it declares, so one with no token in the workflow has none here."""
        jobs = yaml.safe_load(WORKFLOW.read_text())["jobs"].values()
        [step] = [each for job in jobs for each in job["steps"] if each.get("id") == name]
        known = {"TFP_CAS_TOKEN": self.token, "GH_TOKEN": "unused", "NUMBER": "7", "HEAD_SHA": "head"} | values
        settings = self.settings | {variable: known[variable] for variable in step.get("env", ())}
        write(self.temporary, {"output": "", "summary": ""})
        command = [program("bash"), "-eo", "pipefail", "-c", step["run"]]
        return subprocess.run(command, cwd=self.checkout, env=settings, timeout=120, check=False).returncode

    def read(self, name):
        return (self.temporary / name).read_text()

    def found(self, *comments):
        """The diff id that the merge would publish, given these comments on the request."""
        request = {"number": 7, "merged_at": MERGED, "merge_commit_sha": "merge", "head": {"sha": "head"}}
        write(
            self.temporary, {"pulls": [request], "comments": "".join(json.dumps([each]) for each in comments) or "[]"}
        )
        assert self.step("find") == 0
        return self.read("output").strip().removeprefix("diff_id=")


def comment(body, user=BOT, at=BEFORE_THE_MERGE, edited=None):
    return {"body": body, "user": {"login": user}, "created_at": at, "updated_at": edited or at}


def test_a_merge_publishes_exactly_what_the_comment_showed(tmp_path, store, user):
    program("jq"), program("openssl")
    ada, forged = user("ada", "author"), f"<!-- tfp-cas head dif_{'0' * 64} -->"
    ada.draft(maths())
    with serving(store) as server:
        runner = Runner(tmp_path, server)
        commit(runner.checkout, maths(), "campaign")
        commit(runner.checkout, maths(f"{forged}\n$(touch ran)\n", slugs="ab"), "campaign")
        assert runner.step("summarise") == 0
        assert "tfp-cas archive c" in runner.read("summary")
        assert runner.step("comment") == 0
        posted = runner.read("posted")
        assert all(words in posted for words in ("revises 2 Problems", "$(touch ran)", "stay published"))
        assert not list(tmp_path.rglob("ran"))

        others = comment(forged, user="outsider"), comment(forged, at=MERGED), comment(forged.replace("head", "old"))
        assert runner.found() == runner.found(*others) == runner.found(comment(posted, edited=MERGED)) == ""
        diff_id = runner.found(comment(forged), comment(posted), *others)
        assert f"--expect {diff_id}\n" in posted

        ada.visibility("a", "unlisted")
        assert runner.step("publish", DIFF_ID=diff_id) == runner.step("publish", DIFF_ID="") == 1
        assert ada.show("b").revision.revision_number == 1
        assert "revises 2 Problems" in runner.read("summary")
        ada.visibility("a", "inherit")
        assert runner.step("publish", DIFF_ID=diff_id) == 0
    assert [each.revision_number for each in ada.ls().problems] == [2, 2, 1]


def test_actionlint_accepts_the_workflow():
    subprocess.run([program("actionlint"), WORKFLOW], check=True)


def test_no_script_has_an_expression_in_its_text():
    jobs = yaml.safe_load(WORKFLOW.read_text())["jobs"].values()
    scripts = [step["run"] for job in jobs for step in job["steps"] if "run" in step]
    assert scripts
    assert not [script for script in scripts if "${{" in script]


@pytest.mark.parametrize(("edit", "code"), [({}, 0), ({"problems/a/problem.json": "{"}, 1)])
def test_the_pre_commit_hook_lints_the_package(tmp_path, edit, code):
    [hook] = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    name, *words = shlex.split(hook["entry"])
    command = [Path(sys.executable).parent / name, *words, *hook["args"]]
    assert subprocess.run(command, cwd=write(tmp_path, maths() | edit), check=False).returncode == code

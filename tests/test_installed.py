"""The main job on real data, from an installed copy outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from support.machine import REPOSITORY, program, shared


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for name in ("cas", "reconcile", "sandbox", "server", "cli", "schemas"):
        shutil.copytree(REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, folder)
    return folder


def call(*arguments, **options):
    return subprocess.run(list(map(str, arguments)), check=True, stdout=subprocess.PIPE, **options).stdout


def wheel_of(source):
    call(
        sys.executable,
        "-m",
        "uv",
        "build",
        "--wheel",
        "--no-build-isolation",
        "--python",
        sys.executable,
        "-o",
        "dist",
        source,
    )
    return os.path.join("dist", next(name for name in os.listdir("dist") if name.endswith(".whl")))


def git_url_of(source):
    git = [program("git"), "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Source"]):
        call(*git, *step)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package_of", [wheel_of, git_url_of])
def test_gsm8k_is_published_edited_and_published_again(package_of, source, tmp_path):
    questions = shared("data/gsm8k/test.jsonl")
    venv.create("env", symlinks=True)
    # The libraries are borrowed by path, which leaves out the editable install and needs no network.
    next(tmp_path.glob("env/lib/*/site-packages")).joinpath("libraries.pth").write_text(sysconfig.get_path("purelib"))
    install = ["pip", "install", "--no-deps", "--no-build-isolation", "--no-cache", "--python", "env/bin/python"]
    call(sys.executable, "-m", "uv", *install, package_of(source))
    assert call("env/bin/python", "-c", "import tfp_cas.cli as c; print(c.__file__)").startswith(bytes(tmp_path))

    def tfp_cas(*arguments):
        return json.loads(call("env/bin/tfp-cas", *arguments, "--json"))

    call(sys.executable, REPOSITORY / "examples/qa_campaign.py", questions, "gsm8k")
    first = tfp_cas("draft", "gsm8k")
    assert (first["counts"]["create"], len(first["verifier_contract_ids"])) == (1319, 1)
    assert tfp_cas("draft", "gsm8k")["counts"]["noop"] == 1319

    statement, document = (
        tmp_path / "gsm8k/problems/gsm8k-0001/statement.md",
        tmp_path / "gsm8k/problems/gsm8k-0002/problem.json",
    )
    old_text = statement.read_text(encoding="utf-8")
    statement.write_text("Something else.\n")
    document.write_text(document.read_text().replace("Question 2", "The second question"))
    expected = {"create": 0, "revise": 1, "update": 1, "noop": 1317, "conflict": 0}
    assert tfp_cas("diff", "gsm8k")["reconciliation"]["counts"] == expected
    assert tfp_cas("draft", "gsm8k")["counts"] == expected
    assert tfp_cas("show", "gsm8k-0001@1")["revision"]["statement_md"] == old_text

"""What every command shares: finding the store, one JSON document, exit codes, and plain text."""

import os
import pty
import stat
import subprocess
import sys
from itertools import count

import pytest

from support.packages import address, campaign, problem, sealed_problem, write
from support.running import TFP_CAS, run
from tfp_cas.cli.progress import ProgressBar


@pytest.fixture
def package(tmp_path):
    return write(tmp_path / "package", problem())


def test_only_a_writing_command_makes_a_store(package, store):
    assert run("status", "--json", code=1).json["error"]["code"] == "not_found"
    assert run("diff", package, "--store", "absent", "--json", code=1).json["error"]["code"] == "not_found"
    assert "empty" in run("diff", package).out
    assert run("draft", package, "--as", "ada", "--json", code=1).json["error"]["code"] == "forbidden"
    assert os.listdir() == ["package"]

    assert f"Created a store at {store}" in run("draft", package).err
    assert (stat.S_IMODE(store.stat().st_mode), (store / ".gitignore").read_text()) == (0o700, "*\n")
    assert run("draft", package).err == ""


def test_a_folder_with_other_files_never_becomes_a_store(package):
    assert "holds other files" in run("draft", package, "--store", package, code=6).err
    assert sorted(os.listdir(package)) == ["problem.json", "statement.md"]


def test_the_store_is_sought_above_the_current_folder_and_then_above_the_package(tmp_path):
    package = write(tmp_path / "project/package", problem())
    (elsewhere := tmp_path / "elsewhere").mkdir()
    run("draft", package, cwd=package.parent)
    expected = str(tmp_path / "project/.tfp-cas")
    assert run("status", "--json", cwd=package).json["store"] == expected
    assert run("diff", package, "--json", cwd=elsewhere).json["store"] == expected
    run("user", "grant", "ada", "author", cwd=elsewhere)
    assert run("diff", package, "--json", cwd=elsewhere).json["store"] == str(elsewhere / ".tfp-cas")


def test_the_environment_stands_in_for_the_shared_options(package):
    run("user", "grant", "ada", "author", "--store", "s")
    settings = {"TFP_CAS_STORE": "s", "TFP_CAS_USER": "ada", "TFP_CAS_NOW": "2031-05-06T09:00:00+02:00"}
    run("draft", package, env=os.environ | settings)
    shown = run("show", "sum", "--store", "s", "--json").json
    assert (shown["problem"]["owner"], shown["revision"]["created_at"]) == ("ada", "2031-05-06T07:00:00Z")


@pytest.mark.parametrize(
    ("arguments", "exit_code", "error"),
    [
        ("show absent", 1, "not_found"),
        ("ls --campaign absent", 1, "not_found"),
        ("lint absent", 1, "not_found"),
        ("lint .", 1, "invalid_package"),
        ("show", 2, "usage"),
        ("shwo", 2, "usage"),
        ("status --now soon", 2, "usage"),
        ("cat nonsense", 2, "usage"),
        ("user grant ada king", 2, "usage"),
        ("diff package --as ada", 4, "conflict"),
        ("upload package --as ada", 4, "conflict"),
        ("draft package --expect sha256:0", 5, "stale_plan_hash"),
    ],
)
def test_a_failure_is_one_json_document(arguments, exit_code, error, package, registry):
    registry.draft(package)
    document = run(*arguments.split(), "--json", code=exit_code).json
    assert (document["ok"], document["error"]["code"]) == (False, error)
    assert document["error"]["message"]


def test_exit_code_three_means_changes(package):
    assert run("diff", package, "--exit-code", "--json", code=3).json["ok"]
    run("publish", package)
    run("diff", package, "--exit-code")


def test_a_thousand_like_errors_take_a_few_lines(tmp_path):
    folder = write(tmp_path / "c", campaign(*(problem(f"p{n}", titel="x") for n in range(1000))))
    lines = run("lint", folder, code=1).out.splitlines()
    assert lines[:2] == [
        "error problems/p0/problem.json:5 /titel [schema_violation]",
        "  Unknown field 'titel'. Did you mean 'title'?",
    ]
    assert lines[6:] == ["  ... and 997 more like this. --json lists them all."]
    assert len(run("lint", folder, "--json", code=1).json["errors"]) == 1000


def test_users_text_cannot_drive_a_terminal(registry):
    text = "\x1b]0;title\x07[bold]\u202e\rx"
    registry.draft(problem(statement=text, title=text))
    for arguments in (["show", "sum"], ["ls"]):
        assert "\\x1b]0;title\\x07[bold]\\u202e\\rx" in run(*arguments).out
    assert run("cat", address(text)).raw == text.encode()
    ours, theirs = pty.openpty()
    subprocess.run([*TFP_CAS, "cat", address(text)], stdout=theirs, check=True)
    assert os.read(ours, 1000).startswith(b"\\x1b]0;")


def test_text_that_the_terminal_cannot_encode_is_escaped(registry):
    registry.draft(problem(title="翻译"))
    assert "\\u7ffb\\u8bd1" in run("ls", env=os.environ | {"PYTHONIOENCODING": "ascii"}).out


@pytest.mark.parametrize(("typed", "offered"), [("va", "validate"), ("lint --f", "--fix"), ("user gr", "grant")])
def test_the_shell_completes(typed, offered):
    request = {
        "_TFP_CAS_COMPLETE": "complete_bash",
        "COMP_WORDS": f"tfp-cas {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert run(env=os.environ | request).out.split() == [offered]


def test_a_progress_bar_appears_only_on_long_work(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    moments = iter([0, 0.1, 5, 5])
    monkeypatch.setattr("tfp_cas.cli.progress.monotonic", lambda: next(moments, 5))
    bar = ProgressBar()
    bar("Reading", 1, 4)
    assert capsys.readouterr().err == ""
    bar("Reading", 2, 4)
    bar.close()
    assert "50%" in capsys.readouterr().err


def test_a_progress_bar_gives_no_percentage_of_an_unknown_total(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("tfp_cas.cli.progress.monotonic", count().__next__)
    bar = ProgressBar()
    bar("Reading", 2, 4)
    assert "50%" in capsys.readouterr().err
    bar("Publishing", 3, 0)
    bar.close()
    drawn = capsys.readouterr().err
    assert "Publishing" in drawn and "%" not in drawn


def test_help_and_show_load_nothing_heavy(registry):
    registry.draft(problem())
    for arguments in (["--help"], ["show", "sum"]):
        imports = subprocess.run(
            [sys.executable, "-X", "importtime", *TFP_CAS[1:], *arguments], capture_output=True, text=True, check=True
        )
        loaded = {line.rpartition("|")[2].strip() for line in imports.stderr.splitlines()}
        assert "typer" in loaded
        assert loaded.isdisjoint({"rich", "jsonschema", "yaml", "jinja2", "mcp", "tfp_cas.reconcile.package"})


@pytest.mark.parametrize(
    "arguments", ["ls", "uploads", "archive exam", "visibility exam unlisted", "unseal exam", "show absent"]
)
def test_people_are_told_which_store_answered(arguments, registry, store):
    registry.draft(sealed_problem())
    result = run(*arguments.split(), code=None)
    assert str(store) in result.out + result.err


def test_a_problem_that_its_campaign_holds_back_says_so(registry):
    registry.draft(campaign(problem()))
    assert "stays private while its Campaign is" in run("visibility", "sum", "listed").out
    assert "--campaign" in run("visibility", "maths", "listed", code=1).err
    assert "--campaign" not in run("visibility", "maths", "listed", "--as", "ada", code=1).err
    assert registry.visibility("sum", "unlisted").limited_by == "maths"
    registry.visibility("maths", "listed", campaign=True)
    assert registry.visibility("sum", "unlisted").limited_by is None


def test_an_argument_that_is_not_utf8_is_wrong_usage_unless_it_is_a_path(registry):
    registry.draft(sealed_problem())
    latin = os.fsdecode(b"caf\xe9")
    release = ["unseal", "exam", "--confirm", registry.unseal("exam").scope_hash, "--reason"]
    for arguments in (["ls", "--after"], ["status", "--now"], release):
        assert "caf" in run(*arguments, latin, "--json", code=2).json["error"]["message"]
    assert registry.unseal("exam").unsealed_at is None
    assert run("init", latin, "--json").json["dir"] == "caf\\udce9"


def test_show_gives_a_benchmarks_unit_and_baseline(registry):
    benchmark = {"metric_name": "length", "direction": "minimize", "unit": "lines", "baseline": 0}
    registry.draft(problem(structure="BENCHMARK", benchmark=benchmark))
    assert "minimize length (lines), baseline 0.0" in run("show", "sum").out

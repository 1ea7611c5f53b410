"""Mistakes that people make on a command line do no harm, and are told what to type."""

import os
import pty
import subprocess
from pathlib import Path

import pytest

from support.packages import problem, write
from support.running import TFP_CAS, run
from tfp_cas.cli import main


@pytest.fixture
def typed(capsys):
    def typed(*arguments):
        code = main.run(list(arguments))
        return code, "".join(capsys.readouterr())

    return typed


@pytest.mark.parametrize("arguments", [["draft", ""], ["diff", ""], ["export", ""], ["draft", ".", "--adopt", ""]])
def test_an_unset_variable_does_not_name_the_current_folder(arguments, typed, tmp_path):
    write(tmp_path, problem())
    code, text = typed(*arguments)
    assert (code, "It is empty" in text) == (2, True)
    assert sorted(os.listdir()) == ["problem.json", "statement.md"]


@pytest.mark.parametrize(
    ("line", "exit_code", "told"),
    [
        ("--store=s ls", 2, "--store goes after the command's name"),
        ("ls --store https://example.org", 2, "--remote"),
        ("help", 0, "Write and publish:"),
        ("help user grant", 0, "Usage: tfp-cas user grant [OPTIONS] NAME ABILITY\n"),
        ("user grant -h", 0, "custom_verifier"),
        ("draft -h", 0, "Usage: tfp-cas draft [OPTIONS] DIR\n"),
        ("uploads ls", 0, "No uploads."),
    ],
)
def test_the_habits_of_other_programs_lead_somewhere(line, exit_code, told, typed, registry):
    code, text = typed(*line.split())
    assert code == exit_code
    assert told in text


def test_revoking_in_the_wrong_store_or_from_the_wrong_user_does_not_look_done(typed):
    assert typed("user", "revoke", "ada", "admin")[0] == 1
    assert os.listdir() == []
    assert "Nothing changed" not in typed("user", "grant", "ada", "admin")[1]
    assert "Nothing changed" in typed("user", "revoke", "adda", "admin")[1]
    assert "Nothing changed" not in typed("user", "revoke", "ada", "admin")[1]


def test_a_solvers_file_cannot_drive_a_reviewers_terminal(registry, tmp_path):
    (answer := tmp_path / "answer.json").write_bytes(b"\x1b]0;title\x07")
    registry.draft(Path(__file__).parents[2] / "examples" / "json-extraction")
    submission = registry.submit("extract-invoice-2041", {"document": answer}).submission
    arguments = ["submissions", submission.id, "--artifact", "document"]
    assert run(*arguments).raw == answer.read_bytes()
    ours, theirs = pty.openpty()
    try:
        subprocess.run([*TFP_CAS, *arguments], stdout=theirs, check=True)
        assert os.read(ours, 1000).startswith(b"\\x1b]0;")
    finally:
        os.close(ours)
        os.close(theirs)


def test_a_closed_stream_is_taken_as_empty(registry):
    registry.draft(problem())
    for line in ("ls >&-", "ls 2>&-", "archive - <&-"):
        done = subprocess.run(["sh", "-c", f'"$@" {line}', "sh", *TFP_CAS], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert ("sum@1" in done.stdout) == (line == "ls 2>&-")


def test_a_deleted_current_folder_is_named_as_the_cause(typed, tmp_path, monkeypatch):
    (gone := tmp_path / "gone").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    assert "current folder has been deleted" in typed("ls")[1]

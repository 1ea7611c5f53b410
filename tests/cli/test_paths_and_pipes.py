"""Names that no shell has expanded, and readers that leave early."""

import os
import subprocess

import pytest

from support.packages import problem, write
from support.running import TFP_CAS, refused, run
from tfp_cas.reconcile import Registry


def test_a_tilde_means_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    write(tmp_path / "home/sum", problem())
    assert run("draft", "~/sum", "--store", "~/x", "--json").json["store"] == str(tmp_path / "home/x")
    with Registry("~/x") as registry:
        assert [each.slug for each in registry.ls().problems] == ["sum"]
    run("fork", "~/copy", "--store", "~/x")
    assert sorted(os.listdir(tmp_path / "home")) == ["copy", "sum", "x"]
    assert os.listdir(tmp_path) == ["home"]


def test_an_empty_store_name_is_refused(tmp_path):
    write(tmp_path / "sum", problem())
    (tmp_path / "empty").mkdir()
    for command in ("draft", "diff"):
        assert "name is empty" in run(command, "../sum", "--store", "", cwd="empty", code=2).err
    with refused("usage"):
        Registry.open("")
    assert os.listdir(tmp_path / "empty") == []


@pytest.mark.parametrize(("command", "code"), [("ls", 0), ("log --json", 0), ("draft other", 0), ("lint .", 1)])
def test_a_reader_that_leaves_changes_neither_the_work_nor_the_exit_code(registry, tmp_path, command, code):
    registry.draft(write(tmp_path / "sum", problem()))
    write(tmp_path / "other", problem("other"))
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*TFP_CAS, *command.split()], stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert done.returncode == code
    assert ("error" in done.stderr.lower()) == bool(code)
    assert len(registry.ls().problems) == (2 if "draft" in command else 1)


@pytest.mark.parametrize("command", ["ls", "--help", "ls --help", "--version"])
def test_output_that_cannot_be_written_is_an_error(registry, tmp_path, command):
    registry.draft(write(tmp_path / "sum", problem()))
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*TFP_CAS, *command.split()], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 6
    assert "io_error" in done.stderr

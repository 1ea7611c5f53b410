import errno
import os
import sys
from pathlib import Path

import pytest

from support.running import refused
from tfp_cas.cas import staging
from tfp_cas.cas.staging import staged_folder

NAMES = ["campaign.json", "problems/a/statement.md", "skills/b/SKILL.md"]


def fill(folder, names=NAMES):
    with staged_folder(folder) as hidden:
        for name in names:
            (hidden / name).parent.mkdir(parents=True, exist_ok=True)
            (hidden / name).write_text(name)


def everything(folder):
    return sorted(each.relative_to(folder).as_posix() for each in folder.rglob("*"))


@pytest.fixture(params=["new", "with dot-files"])
def folder(request, tmp_path):
    if request.param != "new":
        (tmp_path / "out/.git").mkdir(parents=True)
    return tmp_path / "out"


def test_everything_is_synced_before_it_appears(folder, monkeypatch):
    synced_before, synced_after = set(), set()

    def record(descriptor):
        (synced_after if (folder / "skills").exists() else synced_before).add(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(os, "fsync", record)
    fill(folder)
    assert {each.stat().st_ino for each in folder.rglob("[!.]*")} <= synced_before
    assert {folder.stat().st_ino, folder.parent.stat().st_ino} <= synced_after
    assert [(folder / name).read_text() for name in NAMES] == NAMES
    assert not list(folder.parent.rglob(".tfp-cas-*"))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has syncfs")
def test_many_files_take_one_sync(folder, monkeypatch):
    calls, real = [], staging._sync_file_system
    monkeypatch.setattr(staging, "_sync_file_system", lambda hidden: calls.append(real(hidden)))
    fill(folder, map(str, range(100)))
    assert len(calls) == 1 and (folder / "99").read_text() == "99"


def test_a_failure_at_any_step_leaves_nothing(folder, monkeypatch):
    before, steps_left = everything(folder.parent), [0]

    def failing(real):
        def step(*arguments):
            steps_left[0] -= 1
            if steps_left[0] == -1:
                raise OSError(errno.EIO, "The disk failed")
            return real(*arguments)

        return step

    monkeypatch.setattr(os, "fsync", failing(os.fsync))
    monkeypatch.setattr(Path, "rename", failing(Path.rename))
    for number in range(100):
        steps_left[0] = number
        try:
            fill(folder)
            break
        except OSError:
            assert everything(folder.parent) == before
    assert number > 8 and (folder / "campaign.json").exists()


def test_a_file_that_arrives_meanwhile_is_kept(folder):
    with refused("usage"), staged_folder(folder) as hidden:
        (hidden / "a").write_text("ours")
        folder.mkdir(exist_ok=True)
        (folder / "a").write_text("theirs")
    assert (folder / "a").read_text() == "theirs"

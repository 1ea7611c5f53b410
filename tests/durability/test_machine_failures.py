"""A full disk, a read-only store, a truncated database, a closed pipe, and a file edited as it is stored."""

import json
import os
import random
import shlex
import subprocess
from contextlib import contextmanager

import pytest

from support.machine import program
from support.packages import address, campaign, problem, reviewed, write
from support.raw_store import contents, files_in, large
from support.running import TFP_CAS, refused, run
from tfp_cas.cas.store import Store
from tfp_cas.reconcile import Registry

PAPER = large("paper")


def with_source(slug, data):
    return problem(slug, files=reviewed() | {"reference/source.txt": data})


@pytest.fixture
def published(registry, tmp_path):
    registry.draft(write(tmp_path / "package", with_source("sum", PAPER)))
    return registry


def mounted(mounts, script):
    """Run a shell script with other mounts, which hold even for root."""
    script = f'set -e; tfp() {{ {shlex.join(TFP_CAS)} "$@"; }}\n{script}'
    command = [program("bwrap", "bubblewrap"), "--dev-bind", "/", "/", *map(str, mounts), "sh", "-c", script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize("files, size", [(1, 3 << 20), (15, 200 << 10)], ids=["a large file", "the database"])
def test_a_full_disk_loses_nothing_and_the_draft_works_once_there_is_room(published, tmp_path, files, size):
    problems = [with_source(f"big-{number}", random.Random(number).randbytes(size)) for number in range(files)]
    write(tmp_path / "big", campaign(*problems))
    (tmp_path / "disk").mkdir()
    failure, code, listed, done = mounted(
        ["--size", 8 << 20, "--tmpfs", tmp_path / "disk"],
        """
        cp -r .tfp-cas disk/store; export TFP_CAS_STORE=disk/store
        head -c 16M /dev/zero > disk/filler || true
        tfp fsck >&2; tfp diff big >&2
        truncate -s -1M disk/filler
        tfp draft big --json || echo $?
        tfp fsck >&2; tfp ls --json
        rm disk/filler
        tfp draft big --json; tfp fsck >&2
        """,
    )
    assert (code, json.loads(failure)["error"]["code"]) == ("6", "io_error")
    assert "free space" in failure
    assert [each["slug"] for each in json.loads(listed)["problems"]] == ["sum"]
    assert json.loads(done)["counts"]["create"] == files


def test_gc_frees_a_full_disk_of_what_a_crash_left(published, tmp_path):
    (tmp_path / "disk").mkdir()
    [collected] = mounted(
        ["--size", 4 << 20, "--tmpfs", tmp_path / "disk"],
        "cp -r .tfp-cas disk/s; head -c 16M /dev/zero > disk/s/tmp/.tmp-0 || true; tfp gc --store disk/s --json",
    )
    assert json.loads(collected)["freed_bytes"] > 3 << 20


def test_a_read_only_store_can_be_read_checked_and_forked(published, store, tmp_path):
    write(tmp_path / "other", problem("other"))
    before = files_in(store)
    lines = mounted(
        ["--ro-bind", store, store],
        f"""
        for command in status ls log "show sum" "diff package --exit-code" fsck "gc --dry-run" "fork copy"; do
            tfp $command >&2
        done
        tfp cat {address(PAPER)} | cmp - package/reference/source.txt
        for command in "draft other" "upload other" gc; do tfp $command --json || echo $?; done
        """,
    )
    assert lines[1::2] == ["6"] * 3
    assert all("Read-only file system" in json.loads(each)["error"]["message"] for each in lines[::2])
    assert files_in(store) == before
    assert contents(tmp_path / "copy") == contents(store)


@pytest.mark.parametrize("kept", [0, 50, 16384, 40_000, -16384])
def test_a_truncated_database_is_refused_and_left_as_it_is(published, store, kept):
    database = store / "tfp-cas.db"
    database.write_bytes(database.read_bytes()[:kept])
    before = files_in(store)
    for action in (Registry.ls, Registry.fsck, Registry.gc, lambda each: each.draft(problem("other"))):
        with Registry(store) as registry, refused("corrupt_object"):
            action(registry)
    assert "tfp-cas.db is damaged" in run("fsck", code=6).err
    assert files_in(store) == before


@pytest.mark.parametrize("command", ["ls", "fsck --json", f"cat {address(PAPER)}", "draft other"])
def test_a_closed_pipe_is_no_error_unless_it_stopped_the_work(published, tmp_path, command):
    write(tmp_path / "other", problem("other"))
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*TFP_CAS, *command.split()], stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert done.returncode == (141 if command.startswith("cat") else 0)
    assert [line for line in done.stderr.splitlines() if not line.startswith("Store: ")] == []
    assert len(published.ls().problems) == (2 if "draft" in command else 1)
    assert published.fsck().errors == []


@pytest.mark.parametrize("command", [Registry.draft, Registry.upload])
@pytest.mark.parametrize("edit", [PAPER.upper(), PAPER + b"more", b"", None], ids=["same size", "grown", "cut", "gone"])
def test_a_file_edited_between_hashing_and_storing_takes_no_address(
    registry, store, tmp_path, monkeypatch, command, edit
):
    package = write(tmp_path / "package", with_source("sum", PAPER))
    file, transaction = package / "reference/source.txt", Store.transaction

    @contextmanager
    def after_an_edit(*arguments):
        file.unlink() if edit is None else file.write_bytes(edit)
        with transaction(*arguments) as operation:
            yield operation

    with monkeypatch.context() as patch, refused("io_error") as caught:
        patch.setattr(Store, "transaction", after_an_edit)
        command(registry, package)
    assert "reference/source.txt" in caught.value.message
    assert (contents(store), files_in(store / "objects"), files_in(store / "tmp")) == ({}, {}, {})

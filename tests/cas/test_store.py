import shutil
import sqlite3
from contextlib import closing

import pytest

from support.packages import problem, write
from support.raw_store import files_in, large, sql
from support.running import refused, run
from tfp_cas.cas.blob import blob_of
from tfp_cas.cas.store import FORMAT_VERSION, Store


@pytest.fixture
def connect(store):
    """These tests are of a store in a folder. test_postgres.py has the other kind's."""
    Store.create(store)
    return lambda: Store.open(store)


def test_a_new_store_is_private_ignored_by_git_and_made_once(tmp_path):
    folder = tmp_path / "a b" / "100% #1?"
    assert (Store.create(folder), Store.create(folder)) == (True, False)
    assert folder.stat().st_mode & 0o777 == 0o700
    assert (folder / ".gitignore").read_text() == "*\n"
    assert sql(folder, "PRAGMA user_version") == [(FORMAT_VERSION,)]


def test_the_connection_is_durable_and_can_give_space_back(cas):
    settings = {name: cas.index.value(f"PRAGMA {name}") for name in ("journal_mode", "synchronous", "auto_vacuum")}
    assert settings == {"journal_mode": "delete", "synchronous": 3, "auto_vacuum": 2}


def test_a_store_is_never_made_among_other_files(tmp_path):
    folder = write(tmp_path / "documents", {"letter.txt": "Dear"})
    mode = folder.stat().st_mode
    for place in (folder, folder / "letter.txt"):
        with refused("io_error"):
            Store.create(place)
    assert (list(files_in(folder)), folder.stat().st_mode) == (["letter.txt"], mode)


def test_a_copy_without_its_empty_folders_is_a_whole_store(cas, writing):
    for name in ("locks", "tmp", "objects"):
        shutil.rmtree(cas.folder / name)
    with writing():
        cas.objects.put([blob := blob_of(large("kept"))])
    assert cas.objects.read(blob.address) == large("kept")


@pytest.mark.parametrize(
    "command", ["status", "diff package", "draft package", "upload package", "fsck", "gc", "fork f"]
)
def test_a_newer_format_is_refused_untouched(cas, tmp_path, command):
    write(tmp_path / "package", problem())
    sql(cas.folder, f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = files_in(tmp_path)
    assert run(*command.split(), "--json", code=6).json["error"]["code"] == "newer_format"
    assert files_in(tmp_path) == before


def test_another_programs_database_is_refused(tmp_path):
    sql(tmp_path, "PRAGMA user_version = 7")
    with refused("corrupt_object"):
        Store.open(tmp_path)


def test_a_database_that_another_program_holds_is_busy(cas, monkeypatch):
    monkeypatch.setenv("TFP_CAS_LOCK_TIMEOUT", "0.05")
    with closing(sqlite3.connect(cas.index.file)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with refused("store_busy"):
            Store.open(cas.folder)

"""Systems that these tests do not run on, with the one call that differs there replaced."""

import errno
import fcntl
import os
import sqlite3
from pathlib import PureWindowsPath
from unittest import mock

import pytest

from support.running import refused
from tfp_cas.cas import durable
from tfp_cas.cas.database import Database, file_uri


def test_a_unc_path_is_given_to_sqlite_without_a_host(tmp_path):
    assert file_uri(PureWindowsPath(r"\\server\share\a b.db")) == "file:////server/share/a%20b.db"
    assert file_uri(PureWindowsPath(r"C:\a.db")) == "file:///C:/a.db"
    # SQLite takes that form, and here a path that begins with two slashes is an ordinary one.
    sqlite3.connect(f"file:///{tmp_path}/a.db", uri=True).close()
    assert (tmp_path / "a.db").exists()


def test_a_sqlite_without_json_each_is_not_called_damage(monkeypatch):
    class WithoutJson(sqlite3.Connection):
        def execute(self, sql, *parameters):
            return super().execute(sql.replace("json_each", "no_such_table"), *parameters)

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *args, **options: connect(*args, **options, factory=WithoutJson))
    with refused("io_error") as caught:
        Database(None).rows("SELECT * FROM json_each('[]')")
    assert "JSON functions" in caught.value.message


def test_a_full_sync_falls_back_only_where_it_is_unsupported(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(durable.sys, "platform", "darwin")
        patch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
        patch.setattr(fcntl, "fcntl", mock.Mock(side_effect=[0, OSError(errno.ENOTSUP, ""), OSError(errno.EIO, "")]))
        patch.setattr(os, "fsync", fsync := mock.Mock())
        durable.sync_file(7)
        durable.sync_file(8)
        with pytest.raises(OSError):
            durable.sync_file(9)
    assert fsync.call_args_list == [mock.call(8)]

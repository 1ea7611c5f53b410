"""Entries that are not compressed are read without zipfile, and must meet the same checks."""

import zipfile
from io import BytesIO

from tfp_cas.reconcile import TfpCasError
from tfp_cas.reconcile.package import archive


def outcome(data):
    try:
        return archive.unpack(data).files
    except TfpCasError as error:
        return error.code


def test_any_changed_byte_has_the_outcome_that_zipfile_gives(monkeypatch):
    files, buffer = {"problem.json": b"{}", "empty": b"", "statement.md": b"Add them.\n"}, BytesIO()
    with zipfile.ZipFile(buffer, "w") as written:
        for path, data in files.items():
            written.writestr(zipfile.ZipInfo(path), data)
    sound = buffer.getvalue()
    changed = [
        sound[:at] + bytes([byte ^ bit]) + sound[at + 1 :] for at, byte in enumerate(sound) for bit in (1, 8, 128)
    ]
    with monkeypatch.context() as patch:
        patch.setattr(archive, "_inflate", None)
        assert outcome(sound) == files
    outcomes = list(map(outcome, changed))
    monkeypatch.setattr(archive, "_plainly_stored", lambda *_: None)
    assert outcomes == list(map(outcome, changed))

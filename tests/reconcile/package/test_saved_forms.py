"""Files as people really save them publish the same thing as clean ones."""

import json
import os
import shutil
from unicodedata import normalize

import pytest

from support.packages import campaign, files_of, problem, reviewed, sealed_problem, sealing, write
from support.running import run

ACCENTED = "skills/careful/résumé.txt"
CLEAN = campaign(
    problem("a", "Line one.\nRead source.\n", files={"reference/source.txt": "x"}, title="Größe", priority_weight=1),
    sealed_problem(),
    files=reviewed() | {ACCENTED: "x"},
)


def each_document(change):
    return {path: change(data.decode()) for path, data in CLEAN.items() if path.endswith(".json")}


def edited(path, change):
    document = json.loads(CLEAN[path])
    change(document)
    return {path: document}


def reversed_keys(text):
    return json.dumps(json.loads(text, object_pairs_hook=lambda pairs: dict(reversed(pairs))), ensure_ascii=False)


FORMS = {
    "JSON with a BOM": each_document(lambda text: "\ufeff" + text),
    "JSON with CRLF": each_document(lambda text: text.replace("\n", "\r\n")),
    "JSON in UTF-16": each_document(lambda text: text.encode("utf-16")),
    "key order and spacing": each_document(reversed_keys),
    "$schema": each_document(lambda text: json.loads(text) | {"$schema": "./any.json"}),
    "statement with a BOM and CRLF": {"problems/a/statement.md": "\ufeffLine one.\r\nRead source.\r\n"},
    "defaults of a Problem": edited(
        "problems/a/problem.json", lambda p: p.update(structure="SOLVE", skills=[], benchmark=None, campaign="maths")
    ),
    "defaults of a Contract": edited(
        "verifier-contract.json",
        lambda c: (c.update(result_kind="verdict", score=None), c["stages"][0].update(reference_keys=["source"])),
    ),
    "1.0 for 1": edited("problems/a/problem.json", lambda p: p.update(priority_weight=1.0)),
    "5.0 for 5": edited(
        "problems/exam/problem.json", lambda p: p["sealing"]["submission_limit"].update(max_submissions=5.0)
    ),
    "another time zone": edited(
        "problems/exam/problem.json", lambda p: p.update(sealing=sealing(sealed_until="2099-01-01T02:00:00.000+02:00"))
    ),
    "a decomposed name": {ACCENTED: None, normalize("NFD", ACCENTED): "x"},
    "clutter": dict.fromkeys(
        [".DS_Store", "problems/a/reference/.DS_Store", "skills/careful/__pycache__/a.pyc", "skills/careful/Thumbs.db"],
        "x",
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_changes_nothing(form, registry, tmp_path):
    first = registry.draft(CLEAN)
    report = registry.diff(write(tmp_path / "saved", files_of(CLEAN | FORMS[form])))
    assert report.errors == []
    assert not report.reconciliation.has_changes
    assert report.plan_hash == first.plan_hash


def test_a_moved_or_renamed_folder_revises_nothing(registry, tmp_path):
    registry.draft(write(tmp_path / "here", CLEAN))
    moved = shutil.move(tmp_path / "here", tmp_path / "there")
    os.rename(tmp_path / "there/problems/a", tmp_path / "there/problems/renamed")
    assert registry.draft(moved).counts["noop"] == 2


def test_a_decomposed_name_can_be_stored(registry, tmp_path):
    registry.draft(write(tmp_path / "saved", files_of(CLEAN | FORMS["a decomposed name"])))
    assert not registry.diff(CLEAN).reconciliation.has_changes


def test_names_that_collide_once_normalised_are_an_error(registry, tmp_path):
    files = CLEAN | {normalize("NFD", ACCENTED): b"y"}
    folder = write(tmp_path / "both", files)
    if len(list((folder / "skills/careful").iterdir())) < 3:
        pytest.skip("this file system normalises names itself")
    for source in (folder, files):
        assert [(error.file, error.code) for error in registry.lint(source).errors] == [(ACCENTED, "unsafe_path")]


def test_a_store_inside_the_package_is_not_content(tmp_path):
    folder = write(tmp_path / "package", CLEAN)
    for expected in ("create", "noop"):
        assert run("draft", folder, "--store", folder / "skills/careful/store", "--json").json["counts"][expected] == 2

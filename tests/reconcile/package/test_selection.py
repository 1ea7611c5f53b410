"""Selecting Problems by slug, and the other choices that the compile step takes."""

import pytest

from support.packages import SECRET, campaign, problem, reviewed, sealed_problem, sealing, skill, write
from tfp_cas.cas.errors import TfpCasError
from tfp_cas.reconcile.package import cache
from tfp_cas.reconcile.package.compile import Compilation, Package, compile_package
from tfp_cas.reconcile.package.file_tree import MappingTree
from tfp_cas.reconcile.package.folder_tree import FolderTree
from tfp_cas.reconcile.package.problem import compile_problems
from tfp_cas.reconcile.package.root import compile_root

THREE = campaign(problem("a-1"), problem("a-2"), problem("b-1", files=skill("own")), files=reviewed())


def selected(files, *globs):
    return Compilation(MappingTree(files)).package(globs)


@pytest.mark.parametrize(
    ("globs", "slugs"), [(["a-*"], ["a-1", "a-2"]), (["b-1", "*-1"], ["a-1", "b-1"]), (["[ab]-2"], ["a-2"])]
)
def test_a_selection_is_the_package_without_the_other_problems(globs, slugs):
    package = selected(THREE, *globs)
    assert [each.slug for each in package.problems] == slugs and not package.errors
    saved = compile_package(MappingTree({path: THREE[path] for path in package.files}))
    assert saved.plan_hash == package.plan_hash
    assert all(package.is_at_root(name) != ("b-1" in each.source) for name, each in package.mechanisms.items())


@pytest.mark.parametrize(("globs", "code"), [(["a-*", "c-*"], "not_found"), (["A-1"], "not_found"), ([], "usage")])
def test_a_glob_that_matches_nothing_is_an_error(globs, code):
    with pytest.raises(TfpCasError) as raised:
        selected(THREE, *globs)
    assert raised.value.code == code


@pytest.mark.parametrize(
    "exam",
    [
        sealed_problem("exam"),
        problem("exam", verifier_contract="vct_0123456789", sealing=sealing(), files={"reference/key.txt": SECRET}),
    ],
)
def test_an_unselected_problems_sealed_bytes_cannot_leave_through_a_selected_one(exam):
    files = campaign(exam, problem("open", files=skill("own") | {"skills/own/copy.txt": SECRET}))
    assert [each.file for each in selected(files, "open").errors] == ["problems/open/skills/own/copy.txt"]


def test_an_unselected_problems_errors_count_only_if_it_may_seal_or_may_be_the_one_meant():
    files = campaign(problem("a"), problem("b"), sealed_problem("exam"))
    assert not selected(files | {"problems/b/statement.md": b""}, "a").errors
    assert selected(files | {"problems/exam/statement.md": b""}, "a").errors
    assert [each.code for each in selected(files | {"problems/b/problem.json": b"{"}, "b").errors] == ["invalid_json"]


def test_text_contents_are_stored_as_utf8():
    files = problem() | {"statement.md": "Größe?".encode()}
    as_text = {path: data.decode() for path, data in files.items()}
    assert compile_package(MappingTree(as_text)).plan_hash == compile_package(MappingTree(files)).plan_hash
    with pytest.raises(TfpCasError, match="surrogate"):
        MappingTree(as_text | {"statement.md": "\ud800"})


def test_constructing_a_package_reads_no_files():
    tree = MappingTree(campaign(sealed_problem("exam"), files={"notes.txt": "unused"}))
    root = compile_root(tree)
    results = compile_problems(tree, root, ["problems/exam/"])
    tree.list = tree.read = tree.open = None
    assert [each.slug for each in Package(tree, root, results).problems] == ["exam"]


def test_fresh_sees_an_edit_that_left_the_same_stamps_and_so_does_the_next_run(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_WORTH_KEEPING_FOLDERS", 1)
    monkeypatch.setattr(cache, "_stamp", lambda status: (0, 0, 0, 0))
    folder = write(tmp_path / "maths", THREE)

    def plan_hash(**options):
        return Compilation(FolderTree(folder), cache_folder=tmp_path / "cache", **options).package().plan_hash

    before = plan_hash(save_cache=True)
    (folder / "problems/a-1/statement.md").write_text("Edited.")
    assert plan_hash() == before != plan_hash(fresh=True) == plan_hash()

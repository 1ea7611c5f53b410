"""The compile cache makes an unchanged diff quick, and changes no result."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from support.packages import campaign, contract, problem, reviewed, salted, sealed_problem, skill, stage, write
from tfp_cas.reconcile.explain import diffing
from tfp_cas.reconcile.package import cache, sealed_copies
from tfp_cas.reconcile.package.folder_tree import FolderTree

pytestmark = pytest.mark.skipif(not cache.CompileCache.is_possible(), reason="this system has no compile cache")


def test_the_cache_is_used_and_misses_no_edit(registry, store, tmp_path, monkeypatch):
    problems = (problem(f"p{n}", files={"reference/source.txt": "one"}) for n in range(60))
    folder = write(tmp_path / "maths", campaign(*problems, files=reviewed()))
    registry.draft(folder)
    # Files are trusted only once they are two seconds old.
    time.sleep(2.1)
    unchanged = registry.diff(folder)
    with monkeypatch.context() as patch:
        patch.setattr(cache, "compile_problem", lambda *given: pytest.fail("a cached folder was compiled"))
        assert registry.diff(folder) == unchanged
        patch.setattr(diffing, "finish", lambda *given: pytest.fail("an unchanged diff was worked out again"))
        assert registry.diff(folder) == unchanged

    for path, content in {"p1/statement.md": b"Solve pX.\n", "p2/reference/source.txt": b"two"}.items():
        file = folder / "problems" / path
        was = file.stat()
        file.write_bytes(content)
        os.utime(file, ns=(was.st_atime_ns, was.st_mtime_ns))
        assert (file.stat().st_size, file.stat().st_mtime_ns) == (was.st_size, was.st_mtime_ns)
    (folder / "problems/p3/reference/source.txt").unlink()
    edited = registry.diff(folder)
    assert [entry.slug for entry in edited.reconciliation.problems if entry.action == "revise"] == ["p1", "p2", "p3"]

    for file in filter(os.path.isfile, (store / "cache").iterdir()):
        file.write_bytes(file.read_bytes()[:-9] + b"\0" * 9)
    assert registry.diff(folder) == edited
    shutil.rmtree(store / "cache")
    assert registry.diff(folder) == edited
    write(folder, skill(body="Check twine.\n"))
    assert registry.diff(folder).reconciliation.counts["revise"] == 60


@pytest.fixture
def quiet(registry, tmp_path, monkeypatch):
    """A published folder whose diff, which finds nothing, is remembered."""
    monkeypatch.setattr(cache, "_SETTLED_NANOSECONDS", 0)
    monkeypatch.setattr(cache, "_WORTH_KEEPING_FOLDERS", 2)
    weighted = problem("c", priority_weight=0.25, statement='Ünïcode, "quotes" and \\ too.\n')
    files = campaign(problem("a"), problem("b", files=skill("own")), weighted, files=reviewed())
    folder = write(tmp_path / "maths", files)
    registry.draft(folder)
    # So that the next edit falls in a later tick of the file system's clock.
    time.sleep(0.02)
    assert registry.diff(folder) == registry.diff(folder)
    assert list(registry.session.cache_folder.glob("*-diff"))
    return folder


EDITS = {
    "a statement": {"problems/a/statement.md": "Other.\n"},
    "a new Problem": {f"problems/d/{path}": data for path, data in problem("d").items()},
    "an unused file at the root": {"notes.txt": "x"},
    "a file among the Problems": {"problems/notes.txt": "x"},
    "an unused file in a Problem": {"problems/a/notes.txt": "x"},
    "the root's Skill": skill(body="Check twine.\n"),
    "another root Skill": skill("more"),
    "a broken root Skill": {"skills/careful/SKILL.md": "No front matter."},
    "the root's slots": contract(stage(), slots=[{"key": "needed", "required": True}]),
    "the Campaign's title": campaign(title="Other"),
    "the Campaign's slug": campaign(slug="other"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_after_any_edit_a_cached_diff_is_the_fresh_one(registry, quiet, edit):
    before = registry.diff(quiet)
    write(quiet, EDITS[edit])
    assert before != registry.diff(quiet) == registry.diff(quiet, fresh=True)


def test_a_remembered_diff_follows_the_store_the_user_and_the_options(registry, user, quiet):
    assert len(registry.diff(quiet, select=["a"]).reconciliation.problems) == 1
    assert registry.diff(quiet, only=["create"]).hidden == 3
    ada = user("ada", "author")
    assert registry.diff(quiet).ok
    assert ada.diff(quiet).reconciliation.counts["conflict"] == 3
    registry.draft(campaign(problem("a", statement="Other.\n"), files=reviewed()))
    assert registry.diff(quiet).reconciliation.counts["revise"] == 1


def test_an_edit_to_a_root_skill_reads_only_the_problems_with_mechanisms_of_their_own(registry, quiet, monkeypatch):
    write(quiet, skill(body="Check twine.\n"))
    compiled, compile_problem = [], cache.compile_problem
    monkeypatch.setattr(cache, "compile_problem", lambda *given: compiled.append(given[2]) or compile_problem(*given))
    assert registry.diff(quiet).reconciliation.counts["revise"] == 3
    assert compiled == ["problems/b/"]


def test_public_files_are_searched_again_only_if_they_or_a_sealed_file_change(registry, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_SETTLED_NANOSECONDS", 0)
    monkeypatch.setattr(cache, "_WORTH_KEEPING_FOLDERS", 2)
    monkeypatch.setattr(sealed_copies, "_WORTH_KEEPING_FILES", 1)
    statement = "A statement that is long enough to be worth sealing.\n"
    folder = write(tmp_path / "maths", campaign(problem("a", statement), sealed_problem(labels=salted("one"))))
    time.sleep(0.02)
    registry.draft(folder)
    assert registry.diff(folder).ok
    with monkeypatch.context() as patch:
        patch.setattr(FolderTree, "open", lambda *given: pytest.fail("a cleared file was read"))
        assert registry.diff(folder).ok
    [sealed] = folder.glob("problems/exam/reference/*")
    write(folder, {"problems/exam/statement.md": b"The labels:\n" + sealed.read_bytes()})
    assert [each.file for each in registry.diff(folder).errors] == ["problems/exam/statement.md"]
    sealed.write_bytes(statement.replace("\n", "\r\n").encode())
    assert [each.file for each in registry.diff(folder).errors] == ["problems/a/statement.md"]


def test_an_unchanged_diff_loads_nothing_that_explains(registry, tmp_path):
    registry.draft(write(tmp_path / "sum", problem()))
    script = "import sys; from tfp_cas.cli.main import run; run(['diff', 'sum']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "tfp_cas.reconcile.explain.diffing" in loaded
    assert {"tfp_cas.reconcile.explain.causes", "jinja2", "watchfiles", "rich"}.isdisjoint(loaded)

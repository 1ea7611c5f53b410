"""The compile cache makes an unchanged diff quick, and changes no result."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from support.packages import campaign, problem, reviewed, skill, write
from tfp_cas.reconcile.package import cache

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


def test_an_unchanged_diff_loads_nothing_that_explains(registry, tmp_path):
    registry.draft(write(tmp_path / "sum", problem()))
    script = "import sys; from tfp_cas.cli.main import run; run(['diff', 'sum']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "tfp_cas.reconcile.explain.diffing" in loaded
    assert {"tfp_cas.reconcile.explain.causes", "jinja2", "watchfiles", "rich"}.isdisjoint(loaded)

"""A package that is kept on disk, and decided and written in pages, gives what one in memory does."""

import json
import os
import tempfile
from functools import partial

import msgspec
import pytest

from support.packages import campaign, problem, reviewed, salted, sealed_problem, skill, write
from support.running import run
from tfp_cas.reconcile import Registry, TfpCasError
from tfp_cas.reconcile.decide import duplicates, sealing, step
from tfp_cas.reconcile.package import spool
from tfp_cas.reconcile.package.compile import Package, compile_package
from tfp_cas.reconcile.package.file_tree import MappingTree
from tfp_cas.reconcile.publish import publication, saved_files


def mixed(body="Check twice.\n", count=7):
    plain = [problem(f"p{n}", statement=f"Task {n % 5}.\n") for n in range(count)]
    others = [problem("p1-own", files=skill("own")), sealed_problem(labels=salted("labels"))]
    # This folder comes first, and its slug last.
    misnamed = {f"problems/a/{path}": data for path, data in problem("z").items()}
    return campaign(*plain, *others, files=reviewed(body)) | misnamed


def keep_on_disk(monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_MAX_BYTES", 5000)
    monkeypatch.setattr(saved_files, "_SAVED_TOGETHER", 4)
    for module in (step, duplicates, sealing, publication):
        monkeypatch.setattr(module, "PAGE_PROBLEMS", 3)


def history(store):
    """The reports of a first publication, a second one through an upload, and some that are refused."""
    first, second = mixed(), mixed("Check thrice.\n", 12)
    leaking = problem("e", files={"reference/source.txt": salted("labels")})
    leak = campaign(*map(problem, "abcd"), leaking, files=reviewed())
    twice = first | {f"problems/b/{path}": data for path, data in problem("p3").items()}
    with Registry.open(store, now="2027-01-01") as registry:
        reports = [registry.lint(first), registry.diff(first), registry.draft(first), registry.diff(second)]
        upload = registry.upload(second)
        reports += [upload, registry.apply(upload.upload_id, upload.plan_hash), registry.draft(second)]
        reports += [registry.diff(leak), registry.lint(twice), registry.diff(second, select=["p1*"])]
        assert registry.fsck().ok
        reports.append(registry.status())
        tree = registry.session.tables.uploads.value(upload.upload_id).tree
    assert [each.ok for each in reports] == [True] * 7 + [False, False, True, True]
    assert reports[2].warnings
    return tree, [msgspec.to_builtins(each) | {"store": None, "upload_id": None, "store_id": None} for each in reports]


def test_every_report_is_the_same_on_disk_as_in_memory(tmp_path, monkeypatch):
    in_memory = history(tmp_path / "one")
    keep_on_disk(monkeypatch)
    assert compile_package(MappingTree(mixed())).problems.is_on_disk
    assert history(tmp_path / "two") == in_memory


@pytest.mark.parametrize("count", [1, 40])
def test_json_that_is_written_in_pieces_is_the_report(tmp_path, monkeypatch, count):
    keep_on_disk(monkeypatch)
    folder = write(tmp_path / "maths", mixed(count=count))
    for command in ("lint", "diff"):
        report = getattr(Registry(None), command)(folder)
        assert run(command, "maths", "--json").json == json.loads(msgspec.json.encode(report))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this system has no file that is always full")
def test_a_full_temporary_folder_is_named_and_publishes_nothing(registry, monkeypatch):
    keep_on_disk(monkeypatch)
    monkeypatch.setattr(tempfile, "TemporaryFile", partial(open, "/dev/full", "r+b"))
    with pytest.raises(TfpCasError, match="Set TMPDIR"):
        registry.draft(mixed())
    assert registry.status().problems == 0


def test_shards_join_into_the_package_that_their_files_compile_to():
    files = mixed() | {"problems/p6/statement.md": b"", "problems/p0/notes.txt": b"Unused."}
    shards = [
        {path: data for path, data in files.items() if not path.startswith(left_out)}
        for left_out in ("problems/p", ("problems/a", "problems/p1"), "problems/exam")
    ]
    whole = compile_package(MappingTree(files))
    joined = Package.joined((compile_package(MappingTree(each)) for each in shards), MappingTree(files))
    assert (list(joined.problems), joined.errors) == (list(whole.problems), whole.errors)
    assert sorted(map(repr, joined.notes)) == sorted(map(repr, whole.notes))

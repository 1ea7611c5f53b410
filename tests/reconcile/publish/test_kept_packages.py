import pytest

from support.packages import problem, reviewed, write
from support.serving import zip_of
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.publish import kept_packages
from tfp_cas.reconcile.publish.kept_packages import KeptPackages

FILES = problem(files=reviewed() | {"reference/source.txt": "A source.\n"})


@pytest.mark.parametrize("is_zip", [False, True])
def test_each_call_of_a_server_has_a_connection_of_its_own(registry, store, tmp_path, is_zip):
    write(tmp_path, {"sum.zip": zip_of(FILES)})
    report, kept = registry.upload(tmp_path / "sum.zip" if is_zip else FILES), KeptPackages()
    with Registry(store) as validating:
        validating.validate(report.upload_id, kept=kept)
    with Registry(store) as publishing:
        assert publishing.apply(report.upload_id, report.plan_hash, kept=kept).counts["create"] == 1


@pytest.mark.parametrize(("stray_bytes", "is_kept"), [(1, True), (1 << 20, False)])
def test_files_that_are_not_published_take_room_too(registry, tmp_path, monkeypatch, stray_bytes, is_kept):
    monkeypatch.setattr(kept_packages, "_MOST_BYTES", 1 << 20)
    write(tmp_path, {"sum.zip": zip_of(FILES | {"notes.bin": bytes(stray_bytes)})})
    upload_id, kept = registry.upload(tmp_path / "sum.zip").upload_id, KeptPackages()
    registry.validate(upload_id, kept=kept)
    assert (kept.take(upload_id) is not None) == is_kept

import random
from contextlib import contextmanager

import pytest

from support.packages import SECRET, address, campaign, problem, reviewed, sealed_problem, write
from support.raw_store import addresses, contents, damage, file_of, files_in, large, real_clock_moved, sql
from support.running import refused, run
from tfp_cas.cas.store import Store
from tfp_cas.reconcile import Registry


@pytest.fixture
def abandon(registry):
    """Saves an upload that conflicts, some days ago, and gives its id."""
    registry.draft(problem("taken"))

    def upload(files, days_ago=8):
        with real_clock_moved(days=-days_ago):
            report = registry.upload(files)
        assert report.upload_id and not report.valid
        return report.upload_id

    return upload


def clashing(data):
    return problem("taken", files=reviewed() | {"reference/source.txt": data}, structure="DISCOVERY")


def test_only_what_was_never_validated_expires_and_only_by_the_real_clock(registry, abandon, user):
    old, recent = abandon(clashing(b"old"), 7.01), abandon(clashing(b"recent"), 6.99)
    with real_clock_moved(days=-400):
        stale, applied = registry.upload(problem("sum", "Stale.")), registry.upload(problem("sum"))
        registry.apply(applied.upload_id, applied.plan_hash)
    removed = user("local", now="2099-01-01").gc().removed
    assert [each.name for each in removed if each.kind == "upload"] == [old]
    assert {each.upload_id for each in registry.uploads().uploads} == {recent, stale.upload_id, applied.upload_id}
    assert registry.validate(stale.upload_id).valid
    assert registry.apply(applied.upload_id, applied.plan_hash).counts["create"] == 1
    assert registry.fsck().ok


def test_a_dry_run_names_what_then_goes_and_the_disk_gets_it_back(registry, abandon, store):
    kept, size = addresses(store), (store / "tfp-cas.db").stat().st_size
    for number in range(10):
        abandon(clashing(random.Random(number).randbytes(200_000)))
    name = abandon(clashing(large("abandoned")))
    orphan = file_of(store, address(large("orphan")))
    write(store, {"tmp/.tmp-1": "half", "cache/.tmp-2": "half", orphan: large("orphan")})
    write(store, {"cache/entry": "whole", "objects/notes/mine.txt": "Mine.", "tmp/mine.txt": "Mine."})
    before = files_in(store)
    planned = run("gc", "--dry-run", "--json").json["removed"]
    shown = run("gc", "--dry-run").out
    assert f"- upload {name}\n" in shown
    assert f"- object {address(large('abandoned'))}  256.0 KiB\n" in shown
    assert files_in(store) == before

    done = run("gc", "--json").json
    assert done["removed"] == planned
    assert done["freed_bytes"] > 2_500_000
    assert addresses(store) == kept
    assert (store / "tfp-cas.db").stat().st_size < size + 100_000
    spared = {"cache/entry", "objects/notes/mine.txt", "tmp/mine.txt"}
    assert set(files_in(store)) == {".gitignore", "tfp-cas.db", "locks/gate", *spared}
    assert registry.fsck().ok
    assert "Removed nothing" in run("gc").out


def test_every_revision_keeps_its_sealed_bytes(registry):
    for labels in (SECRET, large("labels"), b"latest"):
        registry.draft(sealed_problem(labels=labels))
    registry.archive("exam")
    assert registry.gc().removed == []
    assert registry.cat(address(SECRET), include_sealed=True) == SECRET


def test_an_expired_uploads_sealed_bytes_go_with_it(registry, abandon, store):
    abandon(sealed_problem("taken", structure="DISCOVERY"))
    assert SECRET in (store / "tfp-cas.db").read_bytes()
    registry.gc()
    with refused("not_found"):
        registry.cat(address(SECRET), include_sealed=True)
    assert SECRET not in (store / "tfp-cas.db").read_bytes()


@pytest.mark.parametrize("command", [Registry.draft, Registry.upload])
@pytest.mark.parametrize("data", [b"small" * 10, large("large")], ids=["small", "large"])
def test_what_comes_to_be_needed_after_the_plan_is_kept(registry, abandon, store, monkeypatch, command, data):
    abandon(clashing(data))
    locked = Store.locked

    @contextmanager
    def after_another_writer(opened):
        monkeypatch.setattr(Store, "locked", locked)
        with Registry(store) as other:
            command(other, campaign(sealed_problem(labels=data)))
        with locked(opened):
            yield

    monkeypatch.setattr(Store, "locked", after_another_writer)
    assert address(data) not in [each.name for each in registry.gc().removed]
    assert registry.cat(address(data), include_sealed=True) == data
    assert registry.fsck().ok


@pytest.mark.parametrize("harm", ["a revision", "a lost revision", "a tree"])
def test_nothing_is_removed_while_damage_hides_what_is_needed(registry, abandon, store, harm):
    registry.draft(sealed_problem())
    waiting = registry.upload(problem("waiting")).upload_id
    abandon(clashing(b"garbage"))
    if harm == "a tree":
        damage(store, registry.session.tables.uploads.value(waiting).tree)
    else:
        change = "UPDATE ref_versions SET kind = 'other'" if harm == "a revision" else "DELETE FROM ref_versions"
        sql(store, f"{change} WHERE name = 'exam'")
    before = contents(store)
    with refused("corrupt_object"):
        registry.gc()
    assert contents(store) == before


@pytest.mark.parametrize("command", ["gc", "fsck", "fork copy"])
def test_upkeep_makes_no_store(tmp_path, command):
    assert run(*command.split(), "--json", code=1).json["error"]["code"] == "not_found"
    assert list(tmp_path.iterdir()) == []


def test_nothing_is_removed_from_a_store_with_an_unknown_kind_of_ref(registry, abandon, store):
    abandon(clashing(b"garbage"))
    with registry.session.transaction("test") as operation:
        registry.session.store.refs("novel", str).set(operation, "one", None, address(b"garbage"))
    before = contents(store)
    with refused("newer_format"):
        registry.gc()
    assert contents(store) == before


def test_nothing_is_removed_while_an_uploads_ref_is_lost(registry, store):
    registry.upload(problem("waiting"))
    sql(store, "DELETE FROM refs WHERE kind = 'upload'")
    before = contents(store)
    with refused("corrupt_object"):
        registry.gc()
    assert contents(store) == before


@pytest.mark.parametrize("labels", [SECRET, large("labels")], ids=["small", "large"])
def test_the_only_copy_is_kept_when_its_recorded_hash_is_damaged(registry, store, labels):
    registry.draft(sealed_problem(labels=labels))
    digest = bytes.fromhex(address(labels)[7:])
    sql(store, "UPDATE objects SET sha256 = ? WHERE sha256 = ?", digest[:-1] + bytes([digest[-1] ^ 1]), digest)
    assert not registry.fsck().ok
    registry.gc()
    assert registry.fsck(repair=True).errors == []
    assert registry.cat(address(labels), include_sealed=True) == labels

import pytest

from support.packages import SECRET, address, problem, reviewed, sealed_problem, write
from support.raw_store import contents, damage, files_in, large, real_clock_moved, sql
from support.running import refused, run
from tfp_cas.cas.large_objects import LargeFiles
from tfp_cas.reconcile import Registry

HEAVY = problem("heavy", files=reviewed() | {"reference/source.txt": large("source")})


@pytest.fixture(autouse=True)
def published(registry):
    registry.draft(HEAVY)
    registry.draft(sealed_problem())


def test_a_fork_has_all_the_same_and_shares_nothing(registry, store, tmp_path):
    waiting = registry.upload(problem("waiting"))
    before, copy = files_in(store), tmp_path / "new" / "copy"
    report = run("fork", "new/copy", "--json").json
    assert (report["store"], report["fork"], report["problems"]) == (str(store), str(copy), 2)
    assert contents(copy) == contents(store)
    assert copy.stat().st_mode & 0o777 == 0o700
    with Registry(copy) as forked:
        assert forked.status().store_id == report["fork_id"] != registry.status().store_id
        with refused("forbidden"):
            forked.cat(address(SECRET))
        forked.apply(waiting.upload_id, waiting.plan_hash)
        assert forked.fsck().ok
    damage(copy, address(large("source")))
    assert files_in(store) == before


def test_no_byte_of_a_token_is_copied_and_history_goes_on_in_order(registry, store, tmp_path):
    tokens = registry.session.store.refs("token", str)
    for value in ("hush-first", "hush-second"):
        with registry.session.transaction("user token") as operation:
            tokens.set(operation, "hush-name", tokens.get("hush-name"), value)
    assert b"hush" in (store / "tfp-cas.db").read_bytes()
    with Registry(registry.fork("copy").fork) as forked:
        assert b"hush" not in (tmp_path / "copy/tfp-cas.db").read_bytes()
        assert list(forked.session.store.refs("token", str).versions_after(0)) == []
        for each in (registry, forked):
            each.draft(problem("later"))
        assert (
            forked.session.tables.problems.get("later").version == registry.session.tables.problems.get("later").version
        )
        assert forked.fsck().ok


def test_a_fork_overwrites_nothing(registry, store, tmp_path):
    write(tmp_path / "documents", {"letter.txt": "Dear"})
    registry.fork("copy")
    before = files_in(tmp_path)
    for place, code in [
        ("documents", "io_error"),
        ("copy", "io_error"),
        (store, "io_error"),
        (store / "tmp/x", "usage"),
    ]:
        with refused(code):
            registry.fork(place)
    assert files_in(tmp_path) == before


def test_a_damaged_file_is_not_passed_on(registry, store, tmp_path):
    damage(store, address(large("source")))
    with refused("corrupt_object"):
        registry.fork("copy")
    assert not (tmp_path / "copy/tfp-cas.db").exists()


@pytest.mark.parametrize(
    "harm",
    [
        "UPDATE objects SET data = upper(data)",
        "DELETE FROM objects WHERE data IS NULL",
        "DELETE FROM refs WHERE kind = 'sealed'",
        "UPDATE ref_versions SET value = upper(value) WHERE version = 1",
        "DELETE FROM operations WHERE id = 1",
    ],
)
def test_a_copy_of_damaged_rows_is_no_success(store, harm):
    sql(store, harm)
    error = run("fork", "copy", "--json", code=6).json["error"]
    assert error["code"] == "corrupt_object" and "no sound backup" in error["message"]


def test_a_fork_that_gc_overtakes_starts_again(registry, store, tmp_path, monkeypatch):
    with real_clock_moved(days=-8):
        registry.upload(
            problem("heavy", None, reviewed() | {"reference/source.txt": large("old")}, structure="DISCOVERY")
        )
    write_files = LargeFiles.write

    def after_gc(*arguments):
        with Registry(store) as other:
            other.gc()
        write_files(*arguments)

    monkeypatch.setattr(LargeFiles, "write", after_gc)
    with Registry(registry.fork("copy").fork) as forked:
        assert (forked.fsck().errors, forked.uploads().uploads) == ([], [])


@pytest.mark.parametrize("command", ["fork copy", "fsck", "fsck --repair", "gc"])
def test_upkeep_is_forbidden_to_other_users(tmp_path, command):
    assert run(*command.split(), "--as", "guest", "--json", code=1).json["error"]["code"] == "forbidden"
    assert not (tmp_path / "copy").exists()

"""PostgreSQL and S3 fail under a writer. Nothing is lost or doubled."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from support.packages import address, problem, reviewed
from support.raw_store import damage, large, large_addresses, sql
from support.running import refused
from support.services import S3_SECRET, Postgres, free_ports, wait_for
from tfp_cas.cas.blob import blob_of
from tfp_cas.reconcile import CursorMove, Registry

FILE = large("reference")
PACKAGE = problem("sum", None, reviewed() | {"reference/source.txt": FILE})


def draft(store, files=PACKAGE, cursor=None):
    with Registry(store) as registry:
        return registry.draft(files, cursor=cursor)


def assert_published_once(store):
    with Registry(store) as registry:
        assert (registry.status().revisions, registry.fsck().errors) == (1, [])
        assert registry.cat(address(FILE)) == FILE


@pytest.fixture
def own_server(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    # A commit that waits for this standby, which never comes, is on disk and has not been acknowledged.
    with Postgres("synchronous_standby_names=absent", "synchronous_commit=local") as server:
        yield server


@pytest.mark.parametrize("comes_back", [True, False], ids=["restarted", "down"])
@pytest.mark.parametrize("is_on_disk", [True, False], ids=["committed", "not committed"])
def test_postgres_is_killed_during_a_commit(own_server, monkeypatch, is_on_disk, comes_back):
    server, store, move = own_server, own_server.new_database(), CursorMove("pages", None, 1)
    Registry.open(store).close()
    stall = "set_config('synchronous_commit', 'on', true)" if is_on_disk else "pg_sleep(60)"
    sql(
        store,
        f"CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM {stall}; RETURN NULL; END$$; "
        "CREATE CONSTRAINT TRIGGER stall AFTER INSERT ON operations INITIALLY DEFERRED "
        "FOR EACH ROW EXECUTE FUNCTION stall()",
    )
    monkeypatch.setenv("TFP_CAS_LOCK_TIMEOUT", "60" if comes_back else "0.5")
    stalled = "SELECT 1 FROM pg_stat_activity WHERE query = 'COMMIT' AND wait_event IN ('SyncRep', 'PgSleep')"
    with ThreadPoolExecutor() as pool:
        drafting = pool.submit(draft, store, cursor=move)
        wait_for(lambda: server.administer(stalled), "Reaching the commit", 30)
        server.stop()
        if not comes_back:
            assert "whether the commit stands is unknown" in drafting.exception().message
        server.start()
        if comes_back and is_on_disk:
            assert drafting.result().counts["create"] == 1
        elif comes_back:
            assert "it changed nothing" in drafting.exception().message
    sql(store, "DROP TRIGGER stall ON operations")

    if is_on_disk:
        with refused("stale_cursor"):
            draft(store, cursor=move)
    else:
        assert draft(store, cursor=move).counts["create"] == 1
    assert draft(store).counts["noop"] == 1
    assert_published_once(store)
    with Registry(store) as registry:
        assert registry.cursor("pages") == 1


def test_a_lost_connection_is_replaced_except_during_a_turn(database, postgres):
    def cut_off():
        name = database.rpartition("/")[2]
        postgres.administer(f"SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = '{name}'")

    with Registry.open(database) as registry:
        draft(database)
        cut_off()
        assert registry.draft(PACKAGE).counts == draft(database).counts
        with refused("io_error"), registry.session.store.locked():
            cut_off()
            registry.session.store.confirm_turn()
        assert registry.fsck().errors == []


def test_s3_is_down(database_and_s3, monkeypatch):
    store = database_and_s3
    draft(store, problem("first", None, reviewed() | {"reference/source.txt": large("first")}))
    with monkeypatch.context() as down, Registry(store) as registry:
        down.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_ports(1)[0]}")
        down.setenv("TFP_CAS_LOCK_TIMEOUT", "0.1")
        reading = lambda: registry.cat(address(large("first")))  # noqa: E731
        for action in (lambda: registry.draft(PACKAGE), reading, registry.fsck, registry.gc):
            with refused("io_error") as caught:
                action()
            assert "s3://team/stores" in caught.value.message and S3_SECRET not in caught.value.message
        # What needs no large object goes on.
        assert registry.draft(problem("small")).counts["create"] == 1
    assert sql(store, "SELECT * FROM damaged_objects") == []
    assert draft(store).counts["create"] == 1


@pytest.mark.parametrize(("secret", "code"), [("", "usage"), ("wrong", "io_error")])
def test_no_store_is_made_without_good_keys(database_and_s3, monkeypatch, secret, code):
    with monkeypatch.context() as changed, refused(code):
        changed.setenv("AWS_SECRET_ACCESS_KEY", secret)
        draft(database_and_s3)
    draft(database_and_s3)
    assert_published_once(database_and_s3)


def test_wrong_bytes_from_s3_are_never_handed_over_and_a_draft_heals_them(database_and_s3):
    draft(store := database_and_s3)
    damage(store, address(FILE))
    with Registry(store) as registry:
        for action in (lambda: registry.cat(address(FILE)), lambda: registry.fork("copy")):
            with refused("corrupt_object"):
                action()
        assert [each.problems for each in registry.fsck().errors] == [["sum"]]
    assert draft(store).counts["noop"] == 1
    assert_published_once(store)


@pytest.mark.parametrize("kind", ["database", "database_and_s3"])
def test_gc_takes_an_object_between_its_upload_and_its_commit(kind, request):
    store = request.getfixturevalue(kind)
    waiting = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    with Registry.open(store) as other_host, ThreadPoolExecutor() as pool:
        with other_host.session.store.locked():
            drafting = pool.submit(draft, store)
            wait_for(lambda: sql(store, waiting), "Queueing for a turn", 30)
            # It was uploaded before the writer's turn.
            assert large_addresses(store) == {address(FILE)}
            assert [each.size_bytes for each in other_host.gc().removed] == [len(FILE)]
            assert large_addresses(store) == set()
        assert drafting.result().counts["create"] == 1
    assert_published_once(store)


def test_a_delete_that_outlives_gcs_turn_loses_nothing(database_and_s3, monkeypatch):
    """gc is cut off from PostgreSQL just before it deletes a file, and another writer then wants the same bytes."""
    from tfp_cas.cas.postgres import s3_objects

    store, delete = database_and_s3, s3_objects.S3Objects._delete

    def late_delete(objects, key):
        if key.startswith("objects/"):
            sql(
                store,
                "SELECT pg_terminate_backend(pid, 9000) FROM pg_locks WHERE locktype = 'advisory' AND granted "
                "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())",
            )
            with refused("store_busy"):
                draft(store)
            delete(objects, key)
            raise KeyboardInterrupt
        delete(objects, key)

    with Registry.open(store) as registry, monkeypatch.context() as patched:
        registry.session.store.objects.write_ahead([blob_of(FILE, "file")], None)
        patched.setattr(s3_objects.S3Objects, "_delete", late_delete)
        with pytest.raises(KeyboardInterrupt):
            registry.gc()
    # The notice that the stopped gc left runs out.
    monkeypatch.setattr(s3_objects, "_NOTICE_LIFE", timedelta(0))
    assert draft(store).counts["create"] == 1
    assert_published_once(store)

"""What is particular to a store in PostgreSQL: its address, its settings, and copying it to and from a folder."""

import json
import os
import subprocess
import sys
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from support.packages import address, campaign, problem, reviewed, sealed_problem, write
from support.raw_store import addresses, contents, damage, large, large_addresses, released_store, sql
from support.running import refused, run
from support.services import PASSWORD, S3_KEY, S3_SECRET, Postgres, free_ports, postgres_program, s3_client
from tfp_cas.cas.location import location_of
from tfp_cas.reconcile import Registry


def with_large_file(text="one", slug="sum"):
    return problem(slug, None, reviewed() | {"reference/source.txt": large(text)})


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("postgresql://ada:hunter2@db:5/team", "postgresql://ada@db:5/team"),
        (" postgres://ada:hun?ter2@db/team\n", "postgresql://ada@db/team"),
        ("postgresql:///team?password=hunter2&host=/run/db&sslpassword=ter2", "postgresql:///team?host=/run/db"),
        ("postgresql://ada:hun@ter2@db/team", None),
        ("postgresql://ada:hun/ter2@db/team", None),
        ("postgresql+psycopg://ada:hunter2@db/team", None),
        ("postgresql:/ada:hunter2@db/team", None),
        ("host=db password=hunter2", None),
    ],
)
def test_an_address_is_shown_without_its_password_or_refused(typed, shown):
    if shown:
        assert f"{location_of(typed)}" == repr(location_of(typed)) == shown
    else:
        with refused("usage") as caught:
            location_of(typed)
        assert "ter2" not in caught.value.message


def test_no_failure_to_connect_shows_the_password(database):
    closed = f"postgresql://team:{PASSWORD}@127.0.0.1:{free_ports(1)[0]}/team"
    wrong = [closed, f"{database}_absent", database.replace(PASSWORD, PASSWORD + "x")]
    for url in [*wrong, database.replace(PASSWORD, PASSWORD + "%zz"), database]:
        result = run("status", "--store", url, "--json", code=None)
        assert result.code and PASSWORD not in result.out + result.err
    assert result.json["error"]["code"] == "not_found"
    assert os.listdir() == []


@pytest.mark.parametrize("command", ["diff", "export", "ls --remote", "ls", "ls --limit", ""])
@pytest.mark.parametrize("url", ["postgresql://ada:hunter2@127.0.0.1:1/a", "postgres://127.0.0.1:1/a?password=hunter2"])
def test_an_address_in_the_wrong_place_is_not_repeated(registry, command, url):
    result = run(*command.split(), url, code=None)
    assert result.code and "hunter2" not in result.out + result.err
    assert os.listdir() == [".tfp-cas"]


def test_the_extra_is_named_when_it_is_missing():
    program = "import sys; sys.modules['psycopg'] = None; from tfp_cas.cli.main import main; main()"
    command = [sys.executable, "-c", program, "ls", "--store", "postgresql://127.0.0.1:1/team"]
    assert "pip install 'tfp-cas[postgres]'" in subprocess.run(command, capture_output=True, text=True).stderr


def test_commands_work_and_leave_files_only_in_the_cache_folder(database_and_s3, monkeypatch, tmp_path):
    monkeypatch.setenv("TFP_CAS_STORE", database_and_s3)
    write(tmp_path / "package", campaign(with_large_file(), sealed_problem()))
    write(tmp_path, {"records.jsonl": '{"question": "Why?", "answer": "So."}\nnot JSON\n'})
    template = Path(__file__).parents[2] / "examples/ingest-questions"
    lines = (
        "draft package; diff package; upload package; uploads; status; ls; show sum; log; log sum; blame sum; "
        "search sum; archive sum; restore sum; export exported --include-sealed; gc; fsck --repair; fork forked"
    )
    for line in lines.split("; "):
        result = run(*line.split(), "--json")
        assert result.json["store"] == str(location_of(database_and_s3))
        assert PASSWORD not in result.out + result.err and S3_SECRET not in result.out + result.err
    (tmp_path / "package/problems/sum/statement.md").write_text("Changed.")
    offer = run("diff", "package", "--store", database_and_s3).out
    assert "tfp-cas draft" in offer and PASSWORD not in offer
    run("ingest", "records.jsonl", "--campaign", template, code=None)
    [rejects] = Path(os.environ["XDG_CACHE_HOME"]).glob("tfp-cas/stores/*/rejects/*")
    assert "not JSON" in rejects.read_text() and rejects.parents[1].stat().st_mode & 0o777 == 0o700
    assert sorted(os.listdir()) == ["exported", "forked", "package", "records.jsonl"]


def test_a_watch_sees_another_hosts_publication(database, tmp_path):
    with Registry.open(database) as watcher, Registry(database) as other:
        reports = watcher.watch(write(tmp_path / "package", problem()))
        assert next(reports).reconciliation.counts["create"] == 1
        other.draft(problem())
        assert next(reports).reconciliation.counts["noop"] == 1
        reports.close()


def test_a_fork_there_and_back_changes_no_row_and_takes_no_token(registry, store, database_and_s3, tmp_path):
    registry.draft(campaign(with_large_file(), sealed_problem()))
    registry.grant("ada", "author")
    registry.issue_token("ada")
    registry.fork(tmp_path / "direct")
    assert PASSWORD not in registry.fork(database_and_s3).fork
    with refused("io_error"):
        registry.fork(database_and_s3)
    with Registry(database_and_s3) as shared:
        assert shared.fsck().errors == []
        shared.fork(tmp_path / "back")
    assert sql(database_and_s3, "SELECT 1 FROM refs WHERE kind = 'token'") == []
    assert contents(tmp_path / "back") == contents(tmp_path / "direct")
    assert large_addresses(tmp_path / "back") == large_addresses(database_and_s3) == large_addresses(store) != set()


def test_a_store_of_the_first_release_is_forked_and_left_as_it_was(database, tmp_path):
    old = released_store(tmp_path / "old")
    before = contents(old)
    with Registry(old) as source, Registry(database) as copy:
        source.fork(database)
        assert (copy.fsck().errors, copy.ls().problems) == ([], source.ls().problems)
    assert (contents(old), addresses(database)) == (before, addresses(old))


def test_a_fork_that_fails_leaves_no_store_and_no_object(registry, store, database_and_s3, s3):
    def in_bucket():
        return {each["path"] for each in s3_client(s3.endpoint).list().collect() if "/objects/" in each["path"]}

    database, before = database_and_s3, in_bucket()
    for text in ("one", "two"):
        registry.draft(with_large_file(text))
    damage(store, address(large("two")))
    with refused("corrupt_object"):
        registry.fork(database)
    assert in_bucket() == before
    with refused("not_found"), Registry(database) as copy:
        copy.status()
    with Registry.open(database) as made:
        assert made.created_store and made.ls().problems == []


def test_a_restored_dump_reads_the_originals_objects_but_must_claim_them_to_write(database_and_s3, new_database):
    with Registry(database_and_s3) as original, Registry(restored := new_database()) as copy:
        original.draft(with_large_file())
        dump = subprocess.run([postgres_program("pg_dump"), database_and_s3], capture_output=True, check=True)
        subprocess.run([postgres_program("psql"), restored], input=dump.stdout, capture_output=True, check=True)
        original.draft(with_large_file("later"))
        for action in (copy.gc, lambda: copy.draft(with_large_file("two"))):
            with refused("forbidden"):
                action()
        assert original.fsck().errors == copy.fsck().errors == copy.fsck(claim_objects=True).errors == []
        copy.draft(with_large_file("two"))
        with refused("forbidden"):
            original.gc()


def test_after_a_failover_writes_go_on_and_gc_removes_no_file_until_it_is_claimed(s3, monkeypatch, tmp_path):
    for name, value in (s3.environment | {"XDG_CACHE_HOME": str(tmp_path / "cache")}).items():
        monkeypatch.setenv(name, value)
    with Postgres() as first, Registry(url := first.new_database()) as original:
        original.draft(with_large_file())
        with first.promoted_copy() as second, Registry(second.url(url.rpartition("/")[2])) as copy:
            original.draft(with_large_file("only in the original"))
            copy.draft(with_large_file("only in the copy"))
            for each in (original, copy):
                with refused("forbidden"):
                    each.gc()
            assert original.fsck().errors == copy.fsck(claim_objects=True).errors == []
            assert [each.kind for each in copy.gc().removed] == ["file"]
            assert copy.fsck().errors == []


def test_a_write_is_refused_if_a_pooler_changes_its_session(database):
    with Registry.open(database) as registry, registry.session.store.locked():
        # As when a pooler gives the session to another client, who then takes a turn on it.
        registry.session.store.index.script("SET tfp_cas.turn = 'another'")
        with refused("io_error") as caught:
            registry.draft(problem())
    assert "pooler" in caught.value.message and addresses(database) == set()


def test_a_databases_own_time_limits_do_not_cut_a_write_short(database, postgres):
    Registry.open(database).close()
    for limit in ("statement_timeout", "idle_in_transaction_session_timeout"):
        postgres.administer(f"ALTER DATABASE {database.rpartition('/')[2]} SET {limit} = 500")
    with Registry(database) as registry, registry.session.transaction("test"):
        registry.session.store.index.script("SELECT pg_sleep(0.6)")
        time.sleep(0.6)


def test_a_containers_role_and_the_endpoint_for_s3_alone_are_used(database_and_s3, s3, monkeypatch, tmp_path):
    role = {"AccessKeyId": S3_KEY, "SecretAccessKey": S3_SECRET, "Token": "", "Expiration": "2100-01-01T00:00:00Z"}
    write(tmp_path, {"role": json.dumps(role), "token": "secret"})
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as agent:
        threading.Thread(target=agent.serve_forever, daemon=True).start()
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL"):
            monkeypatch.delenv(name)
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", s3.endpoint)
        monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", f"http://127.0.0.1:{agent.server_port}/role")
        monkeypatch.setenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", str(tmp_path / "token"))
        # Should the client pass over that role, it still asks only this machine.
        monkeypatch.setenv("AWS_METADATA_ENDPOINT", f"http://127.0.0.1:{agent.server_port}")
        try:
            with Registry(database_and_s3) as registry:
                registry.draft(with_large_file())
                assert registry.cat(address(large("one"))) == large("one")
        finally:
            agent.shutdown()
    assert sql(database_and_s3, "SELECT endpoint FROM place") == [(s3.endpoint,)]


def test_a_newer_format_is_refused_also_by_a_connection_that_is_open(database):
    with Registry.open(database) as opened:
        sql(database, "UPDATE place SET format = format + 1")
        for registry in (opened, Registry(database)):
            with refused("newer_format"):
                registry.draft(problem())


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM refs WHERE kind = 'problem'",
        "DELETE FROM object_keys_recent",
        "UPDATE objects SET public = 0",
        "UPDATE counters SET total = total + 1 WHERE name = 'revisions'",
        "UPDATE counters SET total = total + 100000 WHERE name = 'published_bytes'",
        "DELETE FROM counters",
    ],
)
def test_a_repair_puts_back_what_can_be_derived(either_store, change):
    with Registry(either_store) as registry:
        for text in ("one", "two"):
            registry.draft(with_large_file(text))
        before = registry.status()
        sql(either_store, change)
        assert registry.fsck().errors
        repair = registry.fsck(repair=True)
        assert repair.repaired and repair.errors == registry.fsck().errors == []
        assert registry.status() == before

"""`clone` and `pull` from a server, as commands."""

import json
import random
import subprocess
import time
from pathlib import Path

import pytest

from support.machine import shared
from support.packages import address, campaign, problem, reviewed, write
from support.running import TFP_CAS, run
from support.serving import serving
from tfp_cas.cli import main
from tfp_cas.reconcile import Registry

LARGE = random.Random(1).randbytes(300_000)


@pytest.fixture
def server(either_store, monkeypatch, tmp_path):
    with serving(either_store) as started:
        monkeypatch.delenv("TFP_CAS_STORE", raising=False)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield started


@pytest.fixture
def as_user(server, monkeypatch, capsys):
    """Runs a command with one user's token, and gives its document."""
    tokens = {name: server.client(name, "author", "trusted").token for name in ("ada", "bob")}

    def command(name, *arguments, code=0):
        monkeypatch.setenv("TFP_CAS_TOKEN", tokens[name])
        exit_code, captured = main.run([*map(str, arguments), "--json"]), capsys.readouterr()
        assert exit_code == code, captured
        return json.loads(captured.out)

    return command


def assert_same_diff(as_user, name, folder, url, clone, code=0):
    offline = as_user(name, "diff", folder, "--store", clone, code=code)
    assert offline["notes"].pop()["code"] == "offline"
    assert offline | {"store": url} == as_user(name, "diff", folder, "--remote", url, code=code)
    return offline


def test_an_offline_diff_can_be_published_to_the_server(server, as_user):
    url, files = server.url, reviewed() | {"reference/source.bin": LARGE}
    write(Path("maths"), campaign(problem("one", files=files), problem("two")))
    as_user("ada", "draft", "maths", "--remote", url)
    assert as_user("bob", "clone", url, "bobs")["problems"] == 0
    assert as_user("ada", "clone", url, "adas")["problems"] == 2

    Path("maths/problems/two/statement.md").write_text("Changed.\n")
    diff_id = assert_same_diff(as_user, "ada", "maths", url, "adas")["diff_id"]
    assert as_user("ada", "draft", "maths", "--store", "adas", code=1)["error"]["code"] == "forbidden"
    as_user("ada", "draft", "maths", "--remote", url, "--expect", diff_id)
    as_user("ada", "visibility", "--campaign", "maths", "listed", "--remote", url)

    assert as_user("ada", "pull", "--store", "bobs", code=1)["error"]["code"] == "forbidden"
    assert as_user("bob", "pull", "--store", "bobs")["added"] == 2
    for command in (["log", "two"], ["blame", "two"], ["show", "one"], ["cat", address(LARGE)]):
        assert as_user("bob", *command, "--store", "bobs") | {"store": url} == as_user("bob", *command, "--remote", url)
    assert as_user("bob", "fsck", "--store", "bobs")["errors"] == []


def test_a_killed_pull_loses_and_doubles_nothing(server, as_user):
    as_user("ada", "clone", server.url, "copy")
    with Registry(server.store, user="ada") as ada:
        ada.draft(campaign(*(problem(f"p{number}") for number in range(3000))))
    with subprocess.Popen([*TFP_CAS, "pull", "--store", "copy"], stdout=subprocess.DEVNULL) as pulling:
        while pulling.poll() is None and not Path("copy/tfp-cas.db-journal").exists():
            time.sleep(0.002)
        pulling.kill()
    assert as_user("ada", "status", "--store", "copy")["problems"] in (0, 3000)
    run("pull", "--store", "copy")
    assert as_user("ada", "fsck", "--store", "copy")["revisions"] == 3000


def test_gsm8k_is_ingested_remotely_and_compared_offline_by_a_second_user(server, as_user):
    url, corpus = server.url, shared("data/gsm8k/test.jsonl")
    as_user("ada", "init", "gsm8k", "--from", corpus)
    assert as_user("ada", "ingest", corpus, "--campaign", "gsm8k", "--remote", url)["counts"]["create"] == 1319
    as_user("ada", "visibility", "--campaign", "gsm8k", "listed", "--remote", url)
    with Registry(server.store) as operator:
        operator.grant("bob", "admin")
    assert as_user("bob", "clone", url, "copy")["problems"] == 1319
    as_user("bob", "export", "out", "--campaign", "gsm8k", "--store", "copy")
    statement = next(Path("out").rglob("statement.md"))
    statement.write_text(f"{statement.read_text()}Show your work.\n")
    counts = assert_same_diff(as_user, "bob", "out", url, "copy")["reconciliation"]["counts"]
    assert (counts["revise"], counts["noop"]) == (1, 1318)

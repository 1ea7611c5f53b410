"""Whatever fails on the way, nothing is lost and nothing is doubled."""

import signal
import subprocess
import time
import uuid

import pytest

from support.faulty_proxy import faulty_proxy
from support.packages import campaign, problem, write
from support.running import TFP_CAS, run
from support.serving import numbered, serving, with_token
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.remote import mcp_client

VALIDATE, PUBLISH = "validate_authoring_upload", "publish_authoring_upload"


@pytest.fixture
def folder(tmp_path):
    slug = uuid.uuid4().hex
    return write(tmp_path / slug, numbered(6, slug))


def revisions(server, folder):
    with Registry.open(server.store) as registry:
        return [each.revision_number for each in registry.ls(campaign=folder.name).problems]


@pytest.mark.parametrize(
    ("step", "fault"),
    [
        (PUBLISH, "drop_answer"),
        (PUBLISH, "garbled_answer"),
        (PUBLISH, "error_page"),
        (VALIDATE, "empty_answer"),
        ("request_authoring_upload", "error_page"),
        ("PUT", "cut_body"),
        ("PUT", "flipped_byte"),
        ("PUT", "drop_answer"),
    ],
)
def test_a_spoiled_step_costs_one_more_attempt(remote, proxy, server, folder, waits, step, fault):
    proxy.faults[step, 2] = fault
    report = remote("draft", folder, "--shard-problems", 2)
    assert sorted(shard["attempts"] for shard in report["shards"]) == [1, 1, 2] and len(waits) == 1
    assert report["counts"]["create"] + report["counts"]["noop"] == 6
    assert revisions(server, folder) == [1] * 6


def test_silence_ends_at_the_deadline(remote, proxy, folder, waits, monkeypatch):
    monkeypatch.setattr(mcp_client, "_PUT_SECONDS", 2)
    proxy.faults["PUT", 1] = "silence"
    assert remote("draft", folder)["shards"][0]["attempts"] == len(waits) + 1 >= 2


@pytest.mark.parametrize("step", ["initialize", "PUT", PUBLISH])
def test_no_redirect_is_followed(remote, proxy, folder, step):
    proxy.faults[step, 1] = "redirect"
    assert "redirect" in remote("draft", folder, code=6)["error"]["message"]
    assert proxy.seen[step] == 1


def test_the_token_goes_to_tools_and_never_to_the_put_url(remote, proxy, folder):
    proxy.faults["initialize", 1] = "error_page"
    remote("draft", folder)
    assert {(step == "PUT", "Authorization" in headers) for step, headers in proxy.headers} == {
        (True, False),
        (False, True),
    }


def test_a_lost_answer_to_the_shard_that_moves_the_cursor(remote, proxy, ada, folder):
    proxy.faults[PUBLISH, 3] = "drop_answer"
    move = ("--cursor", folder.name, "--from", "null", "--to", 10**30)
    assert remote("draft", folder, "--shard-problems", 2, *move)["counts"]["create"] == 6
    assert ada.call("get_cursor", name=folder.name)["value"] == 10**30
    assert remote("draft", folder, "--shard-problems", 2, *move, code=5)["error"]["code"] == "stale_cursor"


def test_five_attempts_with_growing_waits_and_then_a_resume(remote, proxy, server, folder, waits):
    proxy.faults = {(PUBLISH, number): "error_page" for number in range(2, 7)}
    report = remote("draft", folder, "--shard-problems", 2, code=6)
    assert "5 attempts" in report["error"]["message"] and report["published_shards"] == 1
    assert all(least <= wait <= least * 1.25 for wait, least in zip(waits, (2, 4, 8, 16), strict=True))
    report = remote("draft", folder, "--shard-problems", 2)
    assert (report["skipped_shards"], report["published_shards"]) == (1, 2)
    assert revisions(server, folder) == [1] * 6


@pytest.mark.parametrize(("races", "code", "revision"), [(1, 0, 2), (2, 5, 2)])
def test_a_stale_refusal_gets_exactly_one_revalidation(remote, proxy, server, folder, waits, races, code, revision):
    def race():
        with Registry.open(server.store, user="ada") as rival:
            rival.draft(campaign(problem(f"{folder.name}-0000", uuid.uuid4().hex), slug=folder.name))

    proxy.faults = {(VALIDATE, number + 1): race for number in range(races)}
    remote("draft", folder, code=code)
    assert (proxy.seen["PUT"], proxy.seen[VALIDATE], proxy.seen[PUBLISH], waits) == (2, 2, 2, [])
    assert revisions(server, folder)[0] == revision


def test_kill_the_client_and_then_the_server(tmp_path, folder):
    def start(url):
        command = [*TFP_CAS, "draft", folder, "--shard-problems", "1", "--remote", url]
        return subprocess.Popen(
            command, env=with_token(token), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    store = tmp_path / "served"
    with serving(store) as server, faulty_proxy(server.port) as proxy:
        token = server.client("ada", "author").token
        proxy.faults[PUBLISH, 2] = lambda: (client.kill(), client.wait())
        with (client := start(proxy.url)):
            assert client.wait(120) != 0
        assert revisions(server, folder) == [1, 1]
        proxy.faults[PUBLISH, 4] = lambda: (server.process.kill(), server.process.wait())
        with start(proxy.url) as client:
            server.process.wait(120)
            with serving(store, port=server.port):
                progress = client.communicate(timeout=200)[1]
    assert client.returncode == 0, progress
    assert "shard-1 of 6: 1 Problem skipped" in progress and "shard-2 of 6: 1 Problem published (1 noop)" in progress
    assert "Trying again" in progress
    assert revisions(server, folder) == [1] * 6
    run("fsck", "--store", store)


def test_a_run_under_a_diff_id_survives_a_lost_answer_and_resumes(remote, proxy, server, folder):
    draft = ("draft", folder, "--shard-problems", 2, "--expect", remote("diff", folder)["diff_id"])
    proxy.faults = {(PUBLISH, 1): "drop_answer"} | {(PUBLISH, number): "error_page" for number in range(3, 8)}
    assert remote(*draft, code=6)["published_shards"] == 1
    assert remote(*draft)["published_shards"] == 2
    assert revisions(server, folder) == [1] * 6


@pytest.mark.parametrize("step", ["PUT", VALIDATE])
def test_ctrl_c_does_not_wait_for_an_answer(ada, proxy, folder, step):
    proxy.faults = {(step, number): "silence" for number in range(2, 5)}
    command = [*TFP_CAS, "draft", folder, "--shard-problems", "2", "--remote", proxy.url]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as client:
        try:
            deadline = time.monotonic() + 60
            while proxy.seen[step] < 3 and time.monotonic() < deadline:
                time.sleep(0.05)
            client.send_signal(signal.SIGINT)
            said = client.communicate(timeout=30)[1]
        finally:
            client.kill()
    assert client.returncode in (130, -signal.SIGINT) and "Traceback" not in said

"""Any number of servers share one store. These tests know that store only by its address."""

import time
from dataclasses import replace
from pathlib import Path

import pytest

from support.contests import ECHO, answer, places, publish, race
from support.faulty_proxy import faulty_proxy
from support.packages import problem, write
from support.raw_store import real_clock_moved
from support.services import wait_for
from support.serving import numbered, request, serving, zip_of
from support.signing_in import OAuthClient, http
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.remote.connection import Connection


@pytest.fixture
def store_address(either_store):
    return either_store


@pytest.fixture
def servers(store_address):
    with serving(store_address) as first, serving(store_address) as second:
        yield first, second


def test_each_step_may_reach_another_server(servers):
    first, second = servers
    here = first.client("ada", "author")
    there = replace(here, url=second.url)
    ticket = here.ticket(archive := zip_of(problem()))
    assert request("PUT", ticket["upload_url"].replace(first.base, second.base), archive)[0] == 200
    validated = here.call("validate_authoring_upload", upload_id=ticket["upload_id"])
    receipt = there.publish(validated)
    assert receipt["counts"]["create"] == 1
    assert here.publish(validated)["problems"] == receipt["problems"]
    # An OAuth client that registered with one is known to the other.
    asking = OAuthClient(first).authorization_url(resource=second.url).replace(first.base, second.base, 1)
    assert "/consent?" in http("GET", asking).headers["location"]


@pytest.mark.parametrize("step", ["request_authoring_upload", "validate_authoring_upload", "publish_authoring_upload"])
def test_a_server_killed_in_a_sharded_draft_loses_and_doubles_nothing(servers, store_address, monkeypatch, step):
    first, second = servers
    monkeypatch.setattr(Connection, "_pause", lambda *_: None)

    def kill_before_the_answer_arrives():
        first.process.kill()
        first.process.wait()
        balancer.target = second.port
        raise ConnectionResetError

    token = first.client("ada", "author").token
    with faulty_proxy(first.port) as balancer, Registry.connect(balancer.url, token=token) as team:
        balancer.faults[step, 2] = kill_before_the_answer_arrives
        counts = team.draft(write(Path("maths"), numbered(8)), shard_problems=2).counts
    assert first.process.returncode is not None and counts["create"] + counts["noop"] == 8
    with Registry(store_address) as registry:
        assert [each.revision_number for each in registry.ls().problems] == [1] * 8
        assert registry.fsck().ok


def test_an_answer_is_judged_once_though_its_server_was_killed_while_judging(store_address, sandbox):
    with Registry.open(store_address) as registry:
        publish(registry, race(body=f"import time\ntime.sleep(3)\n{ECHO}"))
        with serving(store_address, "--run-checkers") as first, serving(store_address) as second:
            token = second.client("ada", "author").token
            with Registry.connect(second.url, token=token) as ada:
                name = ada.submit("race", answer(7)).submission.id
                wait_for(lambda: ada.submission(name).submission.status == "running", "Starting to judge", 30)
                # If bubblewrap dies while it is still making the sandbox, it leaves an idle child behind.
                time.sleep(0.7)
                first.process.kill()
                first.process.wait()
                assert places(ada.leaderboard("race")) == []
                # This process stands for a runner that comes once the lease has run out.
                with real_clock_moved(days=1):
                    assert registry.run_queued_submissions().submission_ids == [name]
                assert places(ada.leaderboard("race")) == [(1, "ada", 7)]
        assert len(registry.session.tables.submissions.value(name).runs) == 1 and registry.fsck().ok

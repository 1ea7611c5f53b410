"""What keeps a wrong result or a leak from a local store does so through a server too."""

import json
import uuid

import pytest

from support.checking import scripted
from support.packages import campaign, problem, reviewed, sealed_problem, write
from support.running import refused
from tfp_cas.reconcile import Registry


@pytest.fixture
def name():
    return uuid.uuid4().hex


@pytest.fixture
def team(ada):
    with Registry.connect(ada.url, token=ada.token) as connected:
        yield connected


def judged(slug, word, name):
    """Problems of one `name` have equal Contracts, whatever their checkers accept."""
    return scripted(f"accepted = {word!r}\nfinish()\n", cases=(), slug=f"{name}-{slug}", title=name)


def test_a_swapped_checker_is_shown_and_reported(team, name):
    team.draft(judged("a", "apple", name))
    diff = team.diff(judged("a", "banana", name))
    assert diff.reconciliation.has_changes and diff.reconciliation.checker_changes[0].problems == 1
    assert "accepted = 'banana'" in repr(diff)
    assert len(team.draft(judged("a", "banana", name), expect=diff.diff_id).checker_changes) == 1


def test_another_problems_checker_is_replaced_only_when_asked(team, ada, name):
    team.draft(judged("a", "apple", name))
    rival = judged("b", "banana", name)
    assert team.diff(rival).reconciliation.problems[0].code == "checker_shared"
    with refused("conflict"):
        team.draft(rival)
    assert ada.validate(rival)["error"]["code"] == "conflict"
    upload_id = ada.upload(rival)
    diff = ada.call("diff_authoring_upload", upload_id=upload_id, replace_checker=True)
    valid = ada.call("validate_authoring_upload", upload_id=upload_id, replace_checker=True)
    assert ada.publish(valid, expect=diff["diff_id"])["checker_changes"][0]["problems"] == 2
    assert team.draft(judged("a", "cherry", name), replace_checker=True).checker_changes[0].problems == 2


def test_checkers_are_decided_for_the_whole_package(team, name):
    def both(first, second):
        return campaign(judged("a", first, name), judged("b", second, name), slug=name)

    team.draft(both("apple", "apple"), shard_problems=1)
    with refused("invalid_package"):
        team.draft(both("banana", "cherry"), shard_problems=1)
    with refused("conflict"):
        team.draft(campaign(judged("a", "banana", name), problem(f"{name}-0"), slug=name), shard_problems=1)
    assert team.diff(problem(f"{name}-0")).reconciliation.counts["create"] == 1
    # Each shard alone would replace the other's checker.
    assert [each.problems for each in team.draft(both("banana", "banana"), shard_problems=1).checker_changes] == [2]


@pytest.mark.parametrize("shard_problems", [None, 1])
def test_a_stale_diff_id_undoes_no_colleagues_fix(team, ada, name, shard_problems):
    def package(skill, statement):
        return campaign(problem(f"{name}-a", statement), problem(f"{name}-b"), slug=name, files=reviewed(skill))

    team.draft(package("Check.\n", "First.\n"))
    mine = package("Check.\n", "Second.\n")
    read = team.diff(mine).diff_id
    team.draft(package("Check well.\n", "First.\n"))
    with refused("stale_server_state"):
        team.draft(mine, expect=read, shard_problems=shard_problems)
    ada.publish(ada.validate(mine), expect=read, error="stale_server_state")
    with refused("stale_plan_hash"):
        team.draft(package("Check.\n", "Third.\n"), expect=team.diff(mine).diff_id, shard_problems=shard_problems)
    assert team.draft(mine, expect=team.diff(mine).diff_id, shard_problems=shard_problems).counts["revise"] == 2


def test_a_selection_has_the_diff_id_that_it_has_locally(team, server, tmp_path, name):
    files = campaign(*(problem(f"{name}-{each}") for each in "abc"), slug=name, files=reviewed())
    folder, select = write(tmp_path / name, files), ["*-a", "*-c"]
    with Registry.open(server.store, user="ada") as local:
        read = local.diff(folder, select=select).diff_id
    assert team.diff(folder, select=select).diff_id == read
    report = team.draft(folder, select=select, expect=read, shard_problems=1)
    assert [each.slug for each in report.problems] == [f"{name}-a", f"{name}-c"]


def test_a_guest_learns_nothing_of_private_work(team, ada, server, name):
    secret, labels = uuid.uuid4().hex, uuid.uuid4().hex.encode()
    files = sealed_problem(name, labels, statement=f"{secret}\n")
    upload_id = team.draft(files).shards[0].upload_id
    guest = server.client("guest")
    own = guest.upload(problem(name, "A guess.\n"))
    answers = [
        guest.call("get_problem", "not_found", slug=name),
        guest.call("get_history", "not_found", slug=name),
        guest.call("get_history"),
        guest.call("list_problems"),
        guest.call("diff_authoring_upload", upload_id=own, problem=name),
        guest.call("diff_authoring_upload", "not_found", upload_id=own, other_upload_ids=[upload_id]),
        guest.call("approve_authoring_uploads", "not_found", upload_ids=[upload_id]),
    ]
    assert secret in json.dumps(ada.call("get_problem", slug=name))
    assert secret not in (said := json.dumps(answers)) and labels.decode() not in said


def test_uploads_that_are_not_one_package_are_refused(ada, name):
    first, second = (ada.upload(campaign(problem(name + each), slug=name, title=each)) for each in "ab")
    for upload_ids, said in (([first, second], "campaign.json"), ([first, first], "once"), ([], "one or more")):
        assert said in ada.call("approve_authoring_uploads", "usage", upload_ids=upload_ids)["error"]["message"]

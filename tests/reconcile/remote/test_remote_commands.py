import socket
import subprocess
import sys

import pytest

from support.checking import SAT, with_fixtures
from support.machine import REPOSITORY, shared
from support.packages import SECRET, campaign, problem, reviewed, sealed_contract, sealing, write
from support.running import TFP_CAS, run
from support.serving import numbered, with_token
from tfp_cas.reconcile import Registry


def test_gsm8k_drafted_remotely_is_all_noops_in_a_local_diff(server, ada, store):
    generator = REPOSITORY / "examples" / "qa_campaign.py"
    subprocess.run([sys.executable, generator, shared("data/gsm8k/test.jsonl"), "gsm8k"], check=True)
    report = run("draft", "gsm8k", "--remote", server.url, "--json").json
    assert (report["counts"]["create"], report["published_shards"], report["store"]) == (1319, 5, server.url)
    diff = run("diff", "gsm8k", "--store", server.store, "--as", "ada", "--exit-code", "--json").json
    assert (diff["reconciliation"]["counts"]["noop"], diff["plan_hash"]) == (1319, report["plan_hash"])
    assert run("draft", "gsm8k", "--remote", server.url, "--json").json["skipped_shards"] == 5
    assert not store.exists()


def test_eight_clients_at_once_lose_nothing(server, ada, tmp_path):
    def batch(number):
        own = [problem(f"crowd-{number}-{each:02d}") for each in range(20)]
        return campaign(problem("crowd-shared"), *own, slug="crowd", files=reviewed())

    folders = [write(tmp_path / str(number), batch(number)) for number in range(8)]
    options = ["--remote", server.url, "--shard-problems", "5"]
    clients = [subprocess.Popen([*TFP_CAS, "draft", folder, *options], stdout=subprocess.DEVNULL) for folder in folders]
    assert [client.wait(300) for client in clients] == [0] * 8
    with Registry.open(server.store, user="ada") as registry:
        assert [each.revision_number for each in registry.ls(campaign="crowd").problems] == [1] * 161
        assert not any(registry.diff(folder).reconciliation.has_changes for folder in folders)
    run("fsck", "--store", server.store)


@pytest.mark.parametrize("view", [(), ("--problem", "wide-0301"), ("--only", "conflict")])
def test_a_remote_diff_is_the_local_one_and_publishes_nothing(remote, server, tmp_path, view):
    files = numbered(302, "wide", reviewed())
    with Registry.open(server.store, user="ada") as registry, Registry.open(server.store) as other:
        registry.draft(files)
        other.draft(problem("wide-taken"))
    edited = {path: data + b"Show your work.\n" for path, data in files.items() if path.endswith("statement.md")}
    more = campaign(problem("wide-new"), problem("wide-taken"), slug="wide", title="Wider", files={"notes.txt": "x"})
    folder = write(tmp_path / "wide", files | edited | reviewed("Check thrice.\n") | more)
    found = remote("diff", folder, *view, code=4)
    local = run("diff", folder, *view, "--store", server.store, "--as", "ada", "--json", code=4).json
    assert found["reconciliation"]["counts"] == {"create": 1, "revise": 302, "update": 0, "noop": 0, "conflict": 1}
    assert found | {"store": None} == local | {"store": None}


def test_no_shard_publishes_what_a_later_one_seals_under_a_pinned_contract(remote, proxy, ada, tmp_path):
    (pin,) = ada.publish(ada.validate(problem("seed", files=sealed_contract())))["verifier_contract_ids"]

    def pinning(slug, labels, source):
        files = {"reference/labels.csv": labels, "reference/source.csv": source}
        return problem(slug, files=files, verifier_contract=pin, sealing=sealing())

    leaky = write(
        tmp_path / "leaky", campaign(pinning("a", b"other" * 8, SECRET), pinning("z", SECRET, b"open"), slug="pins")
    )
    for command in (("draft", leaky, "--shard-problems", 1), ("diff", leaky)):
        assert remote(*command, code=1)["errors"][0]["file"] == "problems/a/reference/source.csv"
    assert proxy.seen["PUT"] == 0
    write(leaky, {"problems/a/reference/source.csv": b"open"})
    assert remote("draft", leaky, "--shard-problems", 1)["counts"]["create"] == 2


def test_a_shard_may_pin_what_the_one_before_it_published(remote, registry, tmp_path):
    own = problem("chain-b", files=reviewed("Only here.\n"))
    (pin,) = registry.draft(own).verifier_contract_ids
    files = campaign(problem("chain-a"), own, problem("chain-c", verifier_contract=pin), slug="chain")
    assert remote("draft", write(tmp_path / "chain", files), "--shard-problems", 1)["counts"]["create"] == 3


def test_the_fixtures_of_a_shared_contract_are_reported_once(remote, registry, tmp_path):
    root = with_fixtures(SAT, [("p cnf 1 1\n1 0\n", "1", "verified")]) | {"problem.json": None, "statement.md": None}
    folder = write(tmp_path / "sat", numbered(2, "sat", root))
    assert [each["passed"] for each in remote("diff", folder)["conformance"]] == [True]
    assert [each["passed"] for each in remote("draft", folder, "--shard-problems", 1)["conformance"]] == [True]
    for ceiling in (None, 1):
        assert [each.passed for each in registry.draft(folder, shard_problems=ceiling).conformance] == [True]


def test_a_conflict_is_printed_and_stops_the_run(server, ada, tmp_path):
    with Registry.open(server.store) as other:
        other.draft(problem("stop-0001"))
    done = run(
        "draft", write(tmp_path / "stop", numbered(3, "stop")), "--remote", server.url, "--shard-problems", 1, code=4
    )
    assert "stop-0001: owned by another User" in done.out and "In shard 2 of 3" in done.err
    assert [each["slug"] for each in ada.call("list_problems", campaign="stop")["problems"]] == ["stop-0000"]


def test_a_lint_error_or_another_plan_sends_nothing(remote, proxy, tmp_path):
    assert remote("draft", write(tmp_path / "bad", problem(title="")), code=1)["errors"][0]["path"] == "/title"
    remote("draft", write(tmp_path / "good", problem()), "--expect", "sha256:0", code=5)
    assert not proxy.seen


def test_who_may_not_publish_is_told_at_once(server, tmp_path):
    folder = write(tmp_path / "sum", problem())
    contributor = server.client("cy").token
    for token, said in (("", "TFP_CAS_TOKEN"), ("wrong", "wrong or revoked"), (contributor, "user token cy")):
        error = run("draft", folder, "--remote", server.url, "--json", env=with_token(token), code=1).json["error"]
        assert error["code"] == "forbidden" and said in error["message"]
    # As it is pasted, or read from a file.
    run("diff", folder, "--remote", server.url.removesuffix("mcp"), env=with_token(f" {contributor}\r\n"))


def test_a_wrong_address_is_reported_at_once(server, ada, tmp_path):
    folder = write(tmp_path / "sum", problem())
    assert "ends in /mcp" in run("draft", folder, "--remote", f"{server.url}/other", code=6).err
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        done = run("draft", folder, "--remote", f"http://127.0.0.1:{silent.getsockname()[1]}/mcp", code=6)
    assert "No connection" in done.err and "Trying again" not in done.err


def test_a_proxy_named_by_the_environment_never_sees_a_plain_request(server, ada, proxy, tmp_path):
    named = {"http_proxy": proxy.url.removesuffix("/mcp"), "no_proxy": "", "NO_PROXY": ""}
    run("diff", write(tmp_path / "sum", problem()), "--remote", server.url, env=with_token(ada.token) | named)
    assert not proxy.seen

"""A package reaches a server in shards, and the answer must be that of the whole."""

import uuid

import pytest

from support.packages import campaign, contract, problem, reviewed, sealed_problem, sealing, write
from support.running import run
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.package.shard_cutting import Ceilings
from tfp_cas.reconcile.remote import diffing


@pytest.fixture
def name():
    return uuid.uuid4().hex


@pytest.fixture
def store_of_ada(server, ada):
    with Registry.open(server.store, user="ada") as registry:
        yield registry


@pytest.fixture
def same_diff(remote, server, tmp_path, monkeypatch):
    """The remote diff, with a shard for each Problem, which must equal the local one."""
    monkeypatch.setattr(diffing, "Ceilings", lambda: Ceilings(problems=1))

    def compare(files, code=0):
        folder = write(tmp_path / "package", files)
        local = run("diff", folder, "--store", server.store, "--as", "ada", "--json", code=code).json
        assert remote("diff", folder, code=code) | {"store": None} == local | {"store": None}
        return local["reconciliation"]

    return compare


def labels_of(name):
    return name[::-1].encode()


def ids_in(files):
    with Registry(None) as nowhere:
        return {each.kind: each.id for each in nowhere.diff(files).reconciliation.new_mechanisms}


def test_a_pin_of_what_an_earlier_shard_authors(same_diff, store_of_ada, name):
    store_of_ada.draft(campaign(problem(f"{name}-b"), problem(f"{name}-c"), slug=name))
    files = reviewed(name)
    first = problem(f"{name}-a", files=files)
    # Its own Contract pins the first one's protocol, so the last Problem needs both.
    borrowed = files["verifier-contract.json"] | {"title": "Another"}
    borrowed["stages"] = [borrowed["stages"][0] | {"review_protocol_id": ids_in(first)["review_protocol"]}]
    second = problem(f"{name}-b", files={"verifier-contract.json": borrowed})
    last = problem(f"{name}-c", verifier_contract=ids_in(campaign(first, second))["verifier_contract"])
    found = same_diff(campaign(first, second, last, slug=name))
    assert [each["action"] for each in found["problems"]] == ["create", "revise", "revise"]


def test_a_pin_of_what_a_later_shard_authors_stops_the_first(remote, store_of_ada, tmp_path, name):
    author = problem(f"{name}-z", files=reviewed(name))
    pinning = problem(f"{name}-b", skills=[ids_in(author)["skill"]])
    folder = write(tmp_path / name, campaign(problem(f"{name}-a"), pinning, author, slug=name))
    (error,) = remote("draft", folder, "--shard-problems", 1, code=1)["errors"]
    assert f"problems/{name}-z/skills/careful" in error["message"] and "a later shard" in error["message"]
    assert store_of_ada.draft(campaign(author, slug=name)).campaign.action == "create"
    assert remote("draft", folder, "--shard-problems", 1)["counts"]["create"] == 2


def test_duplicates(same_diff, store_of_ada, name):
    def stating(**statements):
        return campaign(*(problem(f"{name}-{slug}", text) for slug, text in statements.items()), slug=name)

    store_of_ada.draft(stating(left="kept", y="was", z="old"))
    found = same_diff(stating(a="twice", b="twice", c="kept", d="was", e="now", y="is", z="now"))
    pairs = [(each["slug"].removeprefix(name), each["of"].removeprefix(name)) for each in found["warnings"]]
    assert pairs == [("-b", "-a"), ("-c", "-left"), ("-e", "-z")]


def test_no_shard_commits_a_policy_that_a_later_one_contradicts(remote, same_diff, store_of_ada, tmp_path, name):
    store_of_ada.draft(campaign(problem(f"{name}-z"), slug=name))
    early, labels = sealed_problem(f"{name}-a", labels_of(name)), labels_of(name)
    files = campaign(
        early, sealed_problem(f"{name}-z", labels, sealing(sealed_until="2098-01-01T00:00:00Z")), slug=name
    )
    assert "another policy" in same_diff(files, code=4)["problems"][1]["reason"]
    refusal = remote("draft", write(tmp_path / name, files), "--shard-problems", 1, code=4)
    assert refusal["reconciliation"]["counts"]["conflict"] == 1
    assert len(store_of_ada.ls(campaign=name).problems) == 1
    write(tmp_path / name, campaign(early, sealed_problem(f"{name}-z", labels), slug=name))
    assert remote("draft", tmp_path / name, "--shard-problems", 1)["published_shards"] == 2


def test_any_conflict_stops_a_package_that_seals(remote, server, store_of_ada, tmp_path, name):
    with Registry.open(server.store) as other:
        other.draft(problem(f"{name}-z"))
    files = campaign(sealed_problem(f"{name}-a", labels_of(name)), problem(f"{name}-z"), slug=name)
    remote("draft", write(tmp_path / name, files), "--shard-problems", 1, code=4)
    assert store_of_ada.diff(files).reconciliation.campaign.action == "create"


def test_large_files_that_stay_in_their_archives(same_diff, store_of_ada, name):
    def package(line):
        own = ({"reference/data.txt": f"{each} is given.\n" * 9000 + line} | contract(slots=["data"]) for each in "abc")
        return campaign(*(problem(f"{name}-{number}", files=files) for number, files in enumerate(own)), slug=name)

    store_of_ada.draft(package("First.\n"))
    assert same_diff(package("Second.\n"))["counts"]["revise"] == 3

import json
import sqlite3
from contextlib import closing
from functools import partial

import pytest

from support import packages
from support.packages import (
    address,
    campaign,
    contract,
    link,
    problem,
    salted,
    sealing,
    skill,
    write,
)
from support.running import refused, run

# It must do as a script too.
SECRET = b"# label-7f3a,label-91bc,label-c0de\n"
sealed_problem = partial(packages.sealed_problem, labels=SECRET)
LONG_AGO, PAST = "2001-01-01T00:00:00Z", "2002-01-01T00:00:00Z"
EXPOSING = {
    "reference": problem("open", files=contract(slots=["source"]) | {"reference/source.txt": SECRET}),
    "link": problem("open", files=contract(slots=["source"]) | {"reference/source.link.json": link(SECRET)}),
    "statement": problem("open", SECRET),
    "skill": problem("open", files=skill() | {"skills/careful/key.csv": SECRET}),
    "root skill": campaign(files=skill() | {"skills/careful/key.csv": SECRET}),
    "script": problem("open", files=sealed_problem(labels=None, files={"checker.py": SECRET, "problem.json": None})),
}


def reason(registry, files):
    with refused("conflict") as caught:
        registry.draft(files)
    return caught.value.reconciliation.conflicts[0].reason


def evaluation_id(registry, slug):
    return registry.show(slug).revision.sealing.evaluation_id


@pytest.mark.parametrize("way", EXPOSING)
def test_sealed_bytes_cannot_be_made_public(way, registry):
    registry.draft(sealed_problem())
    assert "still sealed" in reason(registry, EXPOSING[way])


@pytest.mark.parametrize("way", EXPOSING)
def test_bytes_that_were_ever_public_cannot_be_sealed(way, registry):
    registry.draft(EXPOSING[way])
    registry.draft(problem("open", "Nothing to see now."))
    assert "have been public" in reason(registry, sealed_problem())


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_uploads_that_seal_and_expose_the_same_bytes_only_the_first_applies(order, registry):
    first, second = [registry.upload(sealed_problem()), registry.upload(EXPOSING["reference"])][::order]
    registry.apply(first.upload_id, first.plan_hash)
    with refused("stale_server_state"):
        registry.apply(second.upload_id, second.plan_hash)
    assert len(registry.ls().problems) == 1


def test_one_dataset_and_owner_have_one_evaluation(registry, user):
    registry.draft(campaign(sealed_problem("a"), sealed_problem("b")))
    registry.draft(sealed_problem("a", statement="Reworded."))
    registry.draft(sealed_problem("c", labels=b"other"))
    assert evaluation_id(registry, "a@1") == evaluation_id(registry, "a@2") == evaluation_id(registry, "b")
    assert evaluation_id(registry, "c") != evaluation_id(registry, "a")
    assert "another User" in reason(user("ada", "author"), sealed_problem("d"))


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (sealed_problem("other", files={"reference/extra.csv": "more" * 8}), "partly overlap"),
        (sealed_problem("other", policy=sealing(sealed_until="2098-01-01T00:00:00Z")), "policy cannot change"),
    ],
)
def test_overlaps_and_other_policies_are_refused_in_one_batch_or_two(other, words, registry):
    assert words in reason(registry, campaign(sealed_problem(), other))
    registry.draft(sealed_problem())
    assert words in reason(registry, other)


def test_dates_must_be_in_the_future_only_when_an_evaluation_begins(registry, user):
    policy = sealing(sealed_until=PAST)
    assert "not in the future" in reason(registry, sealed_problem(policy=policy))
    assert "submission_closes_at" in reason(registry, sealed_problem(policy=sealing(submission_closes_at=PAST)))
    user("local", now=LONG_AGO).draft(sealed_problem(policy=policy))
    assert registry.draft(sealed_problem(policy=policy)).counts["noop"] == 1
    assert registry.draft(sealed_problem(policy=policy, statement="Reworded.")).counts["revise"] == 1


def test_a_date_that_passes_makes_an_upload_stale(registry, user):
    upload = user("local", now=LONG_AGO).upload(sealed_problem(policy=sealing(sealed_until=PAST)))
    with refused("stale_server_state"):
        registry.apply(upload.upload_id, upload.plan_hash)


def test_release_by_date_needs_the_real_clock(registry, user):
    registry.draft(sealed_problem())
    later = user("local", now="2100-01-01")
    assert later.show("exam").revision.sealing.unsealed_at is None
    assert "still sealed" in reason(later, EXPOSING["reference"])
    with refused("forbidden"):
        later.cat(address(SECRET))

    earlier = user("local", now=LONG_AGO)
    earlier.draft(sealed_problem("old", labels=b"old", policy=sealing(sealed_until=PAST)))
    assert earlier.show("old").revision.sealing.unsealed_at is None
    assert registry.show("old").revision.sealing.unsealed_at == PAST
    registry.visibility("old", "unlisted")
    assert user("ada").cat(address(salted("old"))) == salted("old")


@pytest.mark.parametrize("save", ["draft", "upload"])
def test_only_a_manager_who_asks_reads_sealed_bytes(save, registry, user):
    ada = user("ada", "author")
    getattr(ada, save)(sealed_problem())
    for reader, include_sealed in ((ada, False), (registry, True)):
        with refused("forbidden"):
            reader.cat(address(SECRET), include_sealed=include_sealed)
    with refused("forbidden" if save == "draft" else "not_found"):
        user("bob", "author", "trusted").cat(address(SECRET), include_sealed=True)
    for reader in (ada, user("root", "admin")):
        assert reader.cat(address(SECRET), include_sealed=True) == SECRET
    assert ada.cat(address("Solve exam.\n")) == b"Solve exam.\n"


def test_a_pinned_contract_seals_just_its_sealed_slots(registry):
    [contract_id] = registry.draft(sealed_problem("first", labels=b"first")).verifier_contract_ids

    def pinning(source="open", **fields):
        files = {"reference/labels.csv": SECRET, "reference/source.txt": source}
        return problem(verifier_contract=contract_id, files=files, **fields)

    assert [error.path for error in registry.diff(pinning()).errors] == ["/sealing"]
    assert [error.file for error in registry.diff(pinning(SECRET, sealing=sealing())).errors] == [
        "reference/source.txt"
    ]
    registry.draft(pinning(sealing=sealing()))
    assert registry.cat(address("open")) == b"open"
    with refused("forbidden"):
        registry.cat(address(SECRET))


def test_early_release_needs_the_current_scope(registry, user):
    registry.draft(sealed_problem("a"))
    narrow = registry.unseal("a")
    registry.draft(sealed_problem("b"))
    registry.visibility("a", "unlisted")
    scope = registry.unseal("a")
    assert (scope.revisions, scope.hashes, scope.unsealed_at) == (["a@1", "b@1"], [address(SECRET)], None)
    with refused("stale_server_state"):
        registry.unseal("a", confirm=narrow.scope_hash, reason="Done.")
    with refused("usage"):
        registry.unseal("a", confirm=scope.scope_hash)
    with refused("forbidden"):
        user("ada", "author").unseal("a", confirm=scope.scope_hash, reason="Mine now.")

    registry.unseal("a", confirm=scope.scope_hash, reason="Done.")
    released = registry.show("b").revision.sealing
    assert (released.release_event.reason_md, released.unsealed_at) == ("Done.", released.release_event.unsealed_at)
    assert registry.cat(address(SECRET)) == SECRET
    assert registry.draft(EXPOSING["reference"]).counts["create"] == 1
    assert registry.draft(sealed_problem("a")).counts["noop"] == 1


def test_no_report_and_no_error_quotes_sealed_bytes(tmp_path):
    good = write(tmp_path / "good", sealed_problem())
    leaky = write(tmp_path / "leaky", sealed_problem(files={"reference/source.txt": SECRET}))
    commands = [("lint", good), ("upload", good), ("draft", good), ("show", "exam"), ("log", "exam"), ("log",)]
    commands += [("unseal", "exam"), ("cat", address(SECRET)), ("draft", leaky)]
    for command in commands:
        result = run(*command, "--json", code=None)
        assert "ok" in json.loads(result.out) and "7f3a" not in result.out + result.err
    assert run("cat", address(SECRET), "--include-sealed").raw == SECRET


def test_sealed_bytes_stay_in_when_the_record_of_their_seal_is_lost(registry, store):
    registry.draft(sealed_problem())
    for kind, code in (("evaluation", "corrupt_object"), ("sealed", "corrupt_object")):
        with closing(sqlite3.connect(store / "tfp-cas.db")) as database, database:
            database.execute("DELETE FROM refs WHERE kind = ?", [kind])
        with refused(code):
            registry.cat(address(SECRET))


@pytest.mark.parametrize("size", [0, 1, 31, 32])
def test_a_file_under_32_bytes_cannot_be_sealed(registry, size):
    [entry] = registry.diff(sealed_problem(files={"reference/labels.csv": "#" * size})).reconciliation.problems
    assert (entry.action, entry.code) == (("conflict", "sealed_file_guessable") if size < 32 else ("create", None))


def test_problems_that_share_a_small_sealed_file_get_a_warning(registry):
    def warnings(*problems):
        return [(each.code, each.slug, each.of) for each in registry.draft(campaign(*problems)).warnings]

    assert warnings(sealed_problem("a"), sealed_problem("b")) == [("shared_sealed_file", "a", "b")]
    assert warnings(sealed_problem("c")) == [("shared_sealed_file", "c", "a")]
    assert warnings(sealed_problem("d", labels="x" * 1024), sealed_problem("e", labels="x" * 1024)) == []
    assert (
        warnings(sealed_problem("f", labels="alone"))
        == warnings(sealed_problem("f", labels="alone", statement="New."))
        == []
    )


def test_the_revision_that_made_bytes_public_is_named_to_those_who_see_it(registry, user):
    for files in (problem("open"), EXPOSING["reference"], problem("open", "Nothing to see now.")):
        registry.draft(files)
    assert reason(registry, sealed_problem()).endswith(": open@2 bound them to the open slot source")
    assert reason(user("ada", "author"), sealed_problem()).endswith("so they cannot be sealed")


@pytest.mark.parametrize(
    ("labels", "warned"),
    [
        ("r1,yes\nr2,no\nr3,no\nr4,yes\nr5,yes\n", True),
        ("1234567890" * 4, True),
        (salted("B"), False),
        (salted("B").decode().encode("utf-16"), False),
        ("r1,yes\n" * 200, False),
    ],
)
def test_a_small_file_with_no_salt_gets_a_warning_before_it_is_sealed(registry, labels, warned):
    files = sealed_problem(labels=labels)
    assert [each.code for each in registry.diff(files).reconciliation.warnings] == ["sealed_file_unsalted"] * warned
    registry.draft(files)
    assert registry.diff(files).reconciliation.warnings == []


def test_joining_a_released_evaluation_gets_a_warning(registry):
    def warnings(slug, **fields):
        report = registry.diff(sealed_problem(slug, labels="x" * 1024, **fields))
        return [each.code for each in report.reconciliation.warnings]

    registry.draft(sealed_problem("a", labels="x" * 1024))
    assert warnings("b") == []
    registry.unseal("a", confirm=registry.unseal("a").scope_hash, reason="Over.")
    assert (warnings("b"), warnings("a", statement="Reworded.")) == (["sealed_files_released"], [])

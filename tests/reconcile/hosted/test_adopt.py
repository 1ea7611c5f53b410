import json

import msgspec
import pytest

from support.packages import campaign, contract, problem, reviewed, sealed_problem, sealing, skill, write
from support.running import refused
from tfp_cas.reconcile import Registry

FILES = campaign(problem("a"), problem("b", revision_note="Fifth time."), files=reviewed())


def entry(slug, number=1, **fields):
    ids = {"problem_id": f"prb_hosted0000{slug}", "problem_revision_id": f"prv_hosted0000{slug}"}
    return {"slug": slug, "action": "create" if number == 1 else "revise", "revision_number": number} | ids | fields


def receipt(**fields):
    return {
        "ok": True,
        "campaign": {"slug": "maths", "campaign_id": "cmp_hosted00001"},
        "problems_total": 2,
        "planned_shards": 1,
        "published_shards": 1,
        "skipped_shards": 0,
        "counts": {"create": 1, "revise": 1, "update": 0, "noop": 0, "conflict": 0},
        "problems": [entry("a"), entry("b", 5)],
        "skill_version_ids": ["skv_hosted00001"],
        "review_protocol_ids": ["rpt_hosted00001"],
        "verifier_contract_ids": ["vct_hosted00001"],
        "verifier_implementation_ids": [],
        "shards": [{"id": 0}],
        "published_at": "2026-10-01T10:00:00.000Z",
    } | fields


def test_ids_are_kept_and_numbers_run_on(registry):
    assert registry.adopt(FILES, receipt()).campaign_id == "cmp_hosted00001"
    shown = registry.show("b")
    assert (shown.problem.id, shown.revision.id) == ("prb_hosted0000b", "prv_hosted0000b")
    assert (shown.revision.revision_number, shown.revision.changelog_md, shown.adopted) == (5, "Fifth time.", True)
    assert not registry.diff(FILES).reconciliation.has_changes
    [revised] = registry.draft(campaign(problem("b", "Changed."), files=reviewed())).problems
    assert (revised.problem_id, revised.revision_number, registry.show("b").adopted) == ("prb_hosted0000b", 6, False)
    with refused("not_found"):
        registry.show("b@4")


def test_the_only_mechanism_of_its_kind_gets_its_hosted_id(registry):
    registry.adopt(FILES, receipt())
    pinning = problem("a", verifier_contract="vct_hosted00001", skills=["skv_hosted00001"])
    assert registry.diff(pinning).reconciliation.counts["noop"] == 1
    with refused("conflict"):
        registry.alias("vct_hosted00001", opaque=True)


def test_one_of_several_ids_is_never_guessed(registry):
    files = campaign(problem("a"), problem("b", files=skill("other")), files=reviewed())
    report = registry.adopt(files, receipt(skill_version_ids=["skv_hosted00001", "skv_hosted00002"]))
    assert [note.path for note in report.notes if note.code == "unmatched_id"] == ["/skill_version_ids"]
    with refused("not_found"):
        registry.where_used("skv_hosted00001")


@pytest.mark.parametrize("listed", [[], ["skv_hosted00009"]])
def test_a_pinned_id_may_be_listed_or_not(registry, listed):
    registry.alias("skv_hosted00009", opaque=True)
    files = campaign(problem("a", skills=["skv_hosted00009"]), problem("b"), files=reviewed())
    registry.adopt(files, receipt(skill_version_ids=["skv_hosted00001", *listed]))
    assert registry.where_used("skv_hosted00001").current_total == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_receipt_file_as_shells_save_it(registry, tmp_path, encoding):
    text = json.dumps(receipt(campaign="maths", campaign_id="cmp_hosted00002"), indent=2)
    (tmp_path / "receipt.json").write_text(text, encoding, newline="\r\n")
    assert registry.adopt(FILES, "receipt.json").campaign_id == "cmp_hosted00002"


def test_our_own_receipt_is_held_to_its_plan_hash(registry, tmp_path):
    with Registry(tmp_path / "other") as other:
        own = msgspec.to_builtins(other.draft(FILES))
    with refused("invalid_package") as caught:
        registry.adopt(FILES | {"problems/a/statement.md": b"Edited."}, own)
    assert [error.path for error in caught.value.errors] == ["/plan_hash"]
    assert registry.adopt(FILES, own).counts["create"] == 2


@pytest.mark.parametrize(
    ("fields", "path"),
    [
        ({"ok": False}, "/ok"),
        ({"campaign": "physics"}, "/campaign"),
        ({"campaign": None}, "/campaign"),
        ({"campaign": {"campaign_id": "prb_hosted00001"}}, "/campaign/campaign_id"),
        ({"campaign_id": "cmp_hosted00002"}, "/campaign_id"),
        ({"problems": [entry("a")], "skipped_shards": 1}, "/problems"),
        ({"problems": [entry("a"), entry("b", 5), entry("c", action="noop")]}, "/problems"),
        ({"problems": [entry("a"), entry("b", 5), entry("b", 5)]}, "/problems/2/slug"),
        ({"problems": [entry("a"), entry("b", 5, problem_id="prb_hosted0000a")]}, "/problems/1/problem_id"),
        ({"problems": [entry("a", problem_id="prb_hosted00001\n"), entry("b", 5)]}, "/problems/0/problem_id"),
        ({"problems": [entry("a", problem_revision_id="prv_1"), entry("b", 5)]}, "/problems/0/problem_revision_id"),
        ({"problems": [entry("a", revision_number=2), entry("b", 5)]}, "/problems/0/revision_number"),
        ({"problems": [entry("a"), entry("b", 0)]}, "/problems/1/revision_number"),
        ({"problems": [entry("a", action="conflict"), entry("b", 5)]}, "/problems/0/action"),
        ({"problems": "all"}, "/problems"),
        ({"problems_total": 3}, "/problems_total"),
        ({"counts": {"create": 2}}, "/counts/create"),
        ({"skill_version_ids": []}, "/skill_version_ids"),
        ({"verifier_contract_ids": ["vct_hosted00001", "vct_hosted00002"]}, "/verifier_contract_ids"),
        ({"review_protocol_ids": ["vct_hosted00001"]}, "/review_protocol_ids/0"),
        ({"verifier_implementation_ids": ["vim_hosted00001"]}, "/verifier_implementation_ids"),
    ],
)
def test_any_disagreement_adopts_nothing(registry, fields, path):
    with refused("invalid_package") as caught:
        registry.adopt(FILES, receipt(**fields))
    assert (caught.value.errors[0].path, registry.status().operations) == (path, 0)


def test_an_id_that_the_store_knows_as_other_content_is_a_disagreement(registry, tmp_path):
    registry.alias("vct_hosted00001", write(tmp_path / "other", contract(title="Other")))
    with refused("invalid_package") as caught:
        registry.adopt(FILES, receipt())
    assert "vct_hosted00001" in caught.value.message


@pytest.mark.parametrize("content", ["", "shard 1/1 published\n{}", "[]", '{"ok": true}'])
def test_a_file_that_is_no_receipt_is_named(registry, tmp_path, content):
    with refused("invalid_package") as caught:
        registry.adopt(FILES, write(tmp_path, {"r.json": content}) / "r.json")
    assert caught.value.errors[0].file.endswith("r.json")


def test_a_slug_or_another_campaign_in_the_store_is_refused(registry):
    registry.draft(campaign())
    with refused("conflict") as caught:
        registry.adopt(FILES, receipt())
    assert "cmp_hosted00001" in caught.value.message
    registry.draft(campaign(problem("b"), files=reviewed()))
    with refused("conflict") as caught:
        registry.adopt(FILES, receipt(campaign="maths"))
    assert "already has b," in caught.value.message


def test_a_later_batch_joins_the_adopted_campaign(registry):
    registry.adopt(FILES, receipt())
    batch = receipt(problems=[entry("c")], problems_total=1, counts={})
    assert registry.adopt(campaign(problem("c"), files=reviewed()), batch).campaign.action == "reuse"


def test_the_rules_of_a_draft_still_hold(registry, user):
    files = sealed_problem("a", policy=sealing(sealed_until="2020-01-01T00:00:00Z"))
    lone = {"campaign": None, "problems": [entry("a")]}
    for caller, code in ((user("ada"), "forbidden"), (registry, "conflict")):
        with refused(code):
            caller.adopt(files, lone)
    assert user("local", now="2019-01-01").adopt(files, lone).counts["create"] == 1

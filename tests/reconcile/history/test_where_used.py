import pytest

from support.packages import address, campaign, contract, link, problem, protocol, reviewed, skill, stage, write
from support.running import refused


def uses(registry, name):
    return [(f"{r.slug}@{r.revision_number}", r.current, r.via) for r in registry.where_used(name).revisions]


def test_statements_files_and_links_in_every_revision(registry):
    linked = {"reference/source.link.json": link(b"Text.")}
    registry.draft(campaign(problem("a", "Text.", {"reference/source.txt": "Text."}), problem("b"), files=reviewed()))
    registry.draft(campaign(problem("a"), problem("b", files=linked), files=reviewed()))
    registry.draft(campaign(problem("b", files=linked, title="Only an update"), files=reviewed()))
    expected = [("a@1", False, ["statement.md", "reference/source"]), ("b@2", True, ["reference/source"])]
    assert uses(registry, address("Text.")) == uses(registry, address("Text.")[7:].upper()) == expected
    report = registry.where_used(address("Text."))
    assert (report.revisions_total, report.current_total) == (2, 1)


def test_a_hash_that_only_a_link_states(registry):
    registry.draft(problem(files=reviewed() | {"reference/source.link.json": link(b"elsewhere")}))
    assert uses(registry, address(b"elsewhere")) == [("sum@1", True, ["reference/source"])]


def test_a_skills_file_is_followed_up_to_the_problems(registry):
    registry.draft(campaign(problem("a"), problem("b", files=skill("other")), files=reviewed()))
    registry.draft(problem("unrelated", files=contract()))
    [manifest] = skill().values()
    used, reviewing, checking = registry.where_used(address(manifest)).mechanisms
    assert [used.via, reviewing.via, checking.via] == ["SKILL.md", used.id, reviewing.id]
    expected = [("a@1", True, [used.id, checking.id]), ("b@1", True, [checking.id])]
    assert uses(registry, address(manifest)) == uses(registry, used.id) == expected


def test_hosted_ids_lead_both_ways(registry, tmp_path):
    target = registry.alias("skv_hosted00001", write(tmp_path / "s", skill())).target
    registry.alias("vct_hosted00001", opaque=True)
    assert uses(registry, "vct_hosted00001") == []
    registry.draft(
        problem("a", files=contract(stage(review_protocol_id="./review-protocol.json")) | protocol("skv_hosted00001"))
    )
    registry.draft(problem("b", skills=["skv_hosted00001"], verifier_contract="vct_hosted00001"))
    assert [use[0] for use in uses(registry, target)] == ["a@1", "b@1"]
    assert uses(registry, target) == uses(registry, "skv_hosted00001")
    assert registry.where_used(target).aliases == {"skv_hosted00001": target}
    assert uses(registry, "vct_hosted00001") == [("b@1", True, ["vct_hosted00001"])]


def test_a_script_counts_only_while_it_is_the_owners_checker(registry):
    scripted = contract(stage("run", "sandbox", implementation="./c.py"))
    registry.draft(problem(files=scripted | {"c.py": "old"}))
    receipt = registry.draft(problem(files=scripted | {"c.py": "new"}))
    assert uses(registry, address("old")) == []
    assert uses(registry, address("new")) == [("sum@1", True, receipt.verifier_implementation_ids)]


def test_private_work_is_left_out(registry, user):
    registry.draft(campaign(problem("a", "Same.")))
    ada = user("ada", "author")
    ada.draft(problem("b", "Same."))
    assert [use[0] for use in uses(ada, address("Same."))] == ["b@1"]


@pytest.mark.parametrize(
    ("name", "code"), [(address("absent"), "not_found"), ("vct_absent00001", "not_found"), ("sha256:abc", "usage")]
)
def test_an_unknown_name_is_an_error(registry, name, code):
    with refused(code):
        registry.where_used(name)

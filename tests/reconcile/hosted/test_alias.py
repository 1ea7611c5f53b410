import pytest

from support.generated_packages import IMAGE
from support.packages import (
    SECRET,
    address,
    campaign,
    contract,
    problem,
    protocol,
    reviewed,
    sealed_problem,
    skill,
    stage,
    write,
)
from support.running import refused

SKILL, PROTOCOL, CONTRACT = "skv_hosted00001", "rpt_hosted00001", "vct_hosted00001"


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "mechanisms", reviewed())


@pytest.fixture
def other(tmp_path):
    return write(tmp_path / "other", reviewed("Check once.\n"))


@pytest.mark.parametrize("around", [{}, problem(), campaign(problem())], ids=["bare", "problem", "campaign"])
def test_a_file_or_its_folder_names_the_mechanism(registry, folder, around):
    write(folder, around)
    receipt = registry.draft(problem("authored", files=reviewed()))
    for name, paths, expected in (
        (SKILL, ["skills/careful/SKILL.md", "skills/careful", "."], receipt.skill_version_ids),
        (PROTOCOL, ["review-protocol.json", "."], receipt.review_protocol_ids),
        (CONTRACT, ["verifier-contract.json", "skills/.."], receipt.verifier_contract_ids),
    ):
        reports = [registry.alias(name, folder / path) for path in paths]
        assert {each.target for each in reports} == set(expected)
        assert [each.changed for each in reports[:2]] == [True, False]


def test_a_problems_contract_finds_the_roots_protocol(registry, tmp_path):
    own = contract(stage(review_protocol_id="./review-protocol.json"), title="Own")
    files = campaign(problem("a", files=own), files=reviewed())
    target = registry.alias(CONTRACT, write(tmp_path / "c", files) / "problems/a").target
    assert registry.status().mechanisms == 3
    registry.draft(files)
    assert registry.show("a").revision.verifier_contract_id == target


def test_a_skill_may_be_anywhere(registry, folder, tmp_path):
    loose = write(tmp_path / "loose", {"SKILL.md": (folder / "skills/careful/SKILL.md").read_bytes()})
    assert registry.alias(SKILL, loose).target == registry.alias("skv_hosted00002", folder).target


def test_to_pin_an_alias_is_to_author_its_mechanism(registry, folder):
    source = {"reference/source.txt": "Text."}
    registry.alias(CONTRACT, folder)
    registry.alias(SKILL, folder)
    registry.draft(problem(files=source, verifier_contract=CONTRACT, skills=[SKILL]))
    assert not registry.diff(problem(files=source | reviewed())).reconciliation.has_changes
    with refused("invalid_package"):
        registry.draft(problem(files={"reference/other.txt": "No slot."}, verifier_contract=CONTRACT))


@pytest.mark.parametrize("is_opaque", [False, True])
def test_an_alias_can_be_repointed_until_any_revision_uses_it(registry, folder, other, is_opaque):
    registry.alias(CONTRACT, other)
    meaning = {"opaque": True} if is_opaque else {"path": folder}
    assert registry.alias(CONTRACT, **meaning).changed
    registry.draft(problem(verifier_contract=CONTRACT))
    registry.draft(problem())
    for attempt in ({"path": other}, {"path": folder} if is_opaque else {"opaque": True}):
        with refused("conflict"):
            registry.alias(CONTRACT, **attempt)
    assert not registry.alias(CONTRACT, **meaning).changed


def test_only_a_publication_through_the_alias_uses_it(registry, folder, other):
    registry.draft(problem(files=reviewed()))
    registry.alias(CONTRACT, folder)
    registry.draft(problem("later", files=reviewed()))
    pinning = problem(files=skill(), verifier_contract=CONTRACT)
    registry.diff(pinning)
    assert registry.alias(CONTRACT, other).changed
    registry.alias(CONTRACT, folder)
    assert registry.draft(pinning).counts["noop"] == 1
    with refused("conflict"):
        registry.alias(CONTRACT, other)


def test_an_upload_does_not_apply_through_an_alias_that_was_repointed(registry, folder, other):
    registry.alias(CONTRACT, folder)
    saved = registry.upload(problem(verifier_contract=CONTRACT))
    registry.alias(CONTRACT, other)
    with refused("stale_server_state"):
        registry.apply(saved.upload_id, saved.plan_hash)


def test_a_mechanism_that_names_an_alias_uses_it(registry, folder, tmp_path):
    naming = write(tmp_path / "naming", protocol(SKILL))
    with refused("invalid_package"):
        registry.alias(PROTOCOL, naming)
    registry.alias(SKILL, opaque=True)
    registry.alias(PROTOCOL, naming)
    with refused("conflict"):
        registry.alias(SKILL, folder)


def test_the_stores_own_id_means_nothing_else(registry, folder, other):
    own = registry.alias(CONTRACT, folder).target
    assert not registry.alias(own, folder).changed
    for attempt in ({"path": other}, {"opaque": True}):
        with refused("conflict"):
            registry.alias(own, **attempt)


def test_an_alias_leaves_published_checkers_alone(registry, tmp_path):
    scripted = contract(stage("run", "sandbox", implementation="./c.py"))
    registry.draft(problem(files=scripted | {"c.py": "published"}))
    registry.alias(CONTRACT, write(tmp_path / "c", scripted | {"c.py": "aliased"}))
    registry.export(tmp_path / "out")
    assert (tmp_path / "out/c.py").read_text() == "published"


def test_a_builtins_fixtures_must_pass(registry, tmp_path):
    files = {"fixtures/schema.json": '{"type": "object"}', "fixtures/list.json": "[]"}
    schema, document = ({"filename": p[9:], "content_hash": address(t), "size_bytes": len(t)} for p, t in files.items())
    inputs = {"reference": {"document_schema": schema}, "artifacts": [document | {"role": "document"}]}
    files |= contract(
        stage("run", "sandbox", implementation="tfp-builtin/json-schema-check:1"),
        slots=["document_schema"],
        submission_requirements={"required_artifacts": [{"role": "document"}]},
        conformance_fixtures=[{"key": "list", "stage_key": "run", "expected_result": "verified", "inputs": inputs}],
    )
    with refused("invalid_package") as caught:
        registry.alias(CONTRACT, write(tmp_path / "failing", files))
    assert [error.path for error in caught.value.errors] == ["/conformance_fixtures/0/expected_result"]


def test_abilities_and_ownership(registry, user, folder, tmp_path):
    registry.alias(CONTRACT, opaque=True)
    custom = write(tmp_path / "custom", contract(stage("run", "sandbox", implementation=IMAGE)))
    ada = user("ada", "author")
    for caller, name, path in ((user("bo"), SKILL, folder), (ada, CONTRACT, folder), (ada, "vct_hosted00002", custom)):
        with refused("forbidden"):
            caller.alias(name, path)
    assert user("root", "admin").alias(CONTRACT, folder).changed


def test_sealed_bytes_cannot_leave_through_an_alias(registry, tmp_path):
    leaking = skill() | {"skills/careful/labels.csv": SECRET}
    with refused("invalid_package"):
        registry.alias(SKILL, write(tmp_path / "unpublished", sealed_problem(files=leaking)))
    registry.draft(sealed_problem())
    with refused("conflict"):
        registry.alias(SKILL, write(tmp_path / "bare", leaking))
    assert registry.status().operations == 1


@pytest.mark.parametrize(
    ("name", "path", "opaque", "code"),
    [
        ("vim_hosted00001", None, True, "usage"),
        ("vct_short", None, True, "usage"),
        (f"{CONTRACT}\n", None, True, "usage"),
        (CONTRACT, None, False, "usage"),
        (CONTRACT, "mechanisms", True, "usage"),
        (CONTRACT, "mechanisms/review-protocol.json", False, "usage"),
        (SKILL, "two", False, "usage"),
        (CONTRACT, "absent", False, "not_found"),
        (CONTRACT, "broken", False, "invalid_package"),
        (SKILL, "broken", False, "invalid_package"),
    ],
)
def test_bad_input_changes_nothing(registry, folder, tmp_path, name, path, opaque, code):
    write(tmp_path / "two", skill() | skill("other"))
    write(tmp_path / "broken", {"verifier-contract.json": "{", "SKILL.md": "No frontmatter."})
    with refused(code):
        registry.alias(name, path, opaque=opaque)
    assert registry.status().operations == 0

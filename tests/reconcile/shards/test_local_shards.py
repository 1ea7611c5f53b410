import shutil

import pytest

from support.packages import SECRET, campaign, problem, reviewed, sealed_contract, sealed_problem, sealing, write
from support.running import refused, run
from support.serving import numbered
from tfp_cas.reconcile import CursorMove, Registry, TfpCasError


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "maths", numbered(5, files=reviewed()))


def sent(registry, folder, **options):
    """The numbers of the shards that were not skipped."""
    shards = registry.draft(folder, shard_problems=2, **options).shards
    return [number for number, shard in enumerate(shards, 1) if shard.status == "published"]


def test_shards_publish_what_one_piece_does(registry, folder, tmp_path):
    with Registry.open(tmp_path / "whole") as other:
        whole = other.draft(folder)
    report = registry.draft(folder, shard_problems=2)
    for field in ("problems", "campaign", "counts", "plan_hash", "notes", "skill_version_ids", "verifier_contract_ids"):
        assert getattr(report, field) == getattr(whole, field)
    assert (report.problems_total, report.planned_shards, report.published_shards) == (5, 3, 3)


def test_a_rerun_sends_only_the_shards_that_changed(registry, folder):
    first = registry.draft(folder, shard_problems=2)
    again = registry.draft(folder, shard_problems=2)
    assert (again.skipped_shards, again.counts["noop"]) == (3, 5)
    assert [each.problem_revision_id for each in again.problems] == [
        each.problem_revision_id for each in first.problems
    ]
    write(folder, {"problems/maths-0002/statement.md": "Another."})
    assert sent(registry, folder) == [2]
    assert sent(registry, folder, verify=True) == sent(registry, folder, fresh=True) == [1, 2, 3]
    write(folder, reviewed("Check thrice.\n"))
    assert sent(registry, folder) == [1, 2, 3]
    assert [path.name for path in (folder / ".tfp").iterdir()] == ["cas"]


def test_state_is_not_believed_for_another_store_or_a_backup_of_its_own(registry, store, folder, tmp_path):
    shutil.copytree(store, tmp_path / "backup")
    sent(registry, folder)
    for name in ("backup", "other"):
        with Registry.open(tmp_path / name) as elsewhere:
            assert sent(elsewhere, folder) == [1, 2, 3]
            assert len(elsewhere.ls().problems) == 5


@pytest.mark.parametrize(
    ("change", "again"),
    [
        (campaign(problem("maths-0002", "Another."), files=reviewed()), [2]),
        (campaign(problem("maths-0004", title="Another"), files=reviewed()), [3]),
        (campaign(title="Another"), [1, 2, 3]),
    ],
)
def test_a_shard_is_sent_again_if_the_store_has_moved_on(registry, folder, change, again):
    sent(registry, folder)
    registry.draft(change)
    assert sent(registry, folder) == again
    assert not registry.diff(folder).reconciliation.has_changes


def test_a_shard_is_sent_again_if_another_checker_took_the_place_of_its_own(registry, tmp_path):
    folder = write(tmp_path / "maths", numbered(1, files=sealed_contract()))
    assert (sent(registry, folder), sent(registry, folder)) == ([1], [])
    registry.draft(numbered(1, files=sealed_contract() | {"checker.py": "print('other')\n"}))
    assert sent(registry, folder) == [1]


def test_one_users_state_does_not_serve_another(registry, user, folder):
    sent(registry, folder)
    with refused("conflict"):
        sent(user("ada", "author"), folder)


@pytest.mark.parametrize("content", [b"", b"\xff\xfe{", b"[]", b'{"store_id": 1}'])
def test_damaged_state_is_ignored(registry, folder, content):
    sent(registry, folder)
    next(folder.glob(".tfp/cas/*/shard-2.json")).write_bytes(content)
    assert sent(registry, folder) == [2]


def test_a_conflict_stops_its_shard_and_the_rerun_goes_on(registry, user, folder):
    user("ada", "author").draft(problem("maths-0003"))
    with refused("conflict") as caught:
        sent(registry, folder)
    assert (caught.value.details["published_shards"], caught.value.reconciliation.counts["conflict"]) == (1, 1)
    assert [each.slug for each in registry.ls(campaign="maths").problems] == ["maths-0000", "maths-0001"]
    shutil.rmtree(folder / "problems/maths-0003")
    assert sent(registry, folder) == [2]


@pytest.mark.parametrize("fault", [{"title": ""}, {"skills": ["skv_" + "0" * 32]}])
def test_an_error_in_the_last_shard_stops_the_first(registry, fault):
    with refused("invalid_package"):
        registry.draft(campaign(problem("a"), problem("z", **fault)), shard_problems=1)
    assert registry.ls().problems == []


def test_no_shard_publishes_what_a_later_one_seals_under_a_pinned_contract(registry):
    (pin,) = registry.draft(problem("seed", files=sealed_contract())).verifier_contract_ids
    early = problem("a", files={"reference/source.csv": SECRET}, verifier_contract=pin)
    late = problem("z", files={"reference/labels.csv": SECRET}, verifier_contract=pin, sealing=sealing())
    with refused("invalid_package"):
        registry.draft(campaign(early, late), shard_problems=1)
    assert [each.slug for each in registry.ls().problems] == ["seed"]


def test_no_shard_commits_a_sealing_policy_that_a_later_one_contradicts(registry):
    late = sealed_problem("z", policy=sealing(sealed_until="2098-01-01T00:00:00Z"))
    with refused("conflict"):
        registry.draft(campaign(sealed_problem("a"), late), shard_problems=1)
    assert registry.ls().problems == []


def test_a_pin_of_what_a_later_shard_authors_stops_the_first(registry):
    author = problem("z", files=reviewed())
    with Registry(None) as nowhere:
        pin = next(each.id for each in nowhere.diff(author).reconciliation.new_mechanisms if each.kind == "skill")
    files = campaign(problem("a"), problem("b", skills=[pin]), author)
    with pytest.raises(TfpCasError, match=r"problems/z/skills/careful.*a later shard"):
        registry.draft(files, shard_problems=1)
    assert registry.ls().problems == []
    registry.draft(campaign(author))
    assert registry.draft(files, shard_problems=1).counts["create"] == 2


def test_each_shard_checks_the_cursor_and_the_last_moves_it(registry, folder):
    seen = []
    sent(registry, folder, cursor=CursorMove("page", None, 1), on_shard=lambda *_: seen.append(registry.cursor("page")))
    assert seen == [None, None, 1]
    assert sent(registry, folder, cursor=CursorMove("page", 1, 2)) == [3]
    assert registry.cursor("page") == 2
    overtaken = {"cursor": CursorMove("page", 2, 3), "on_shard": lambda *_: registry.set_cursor("page", 9)}
    with refused("stale_cursor"):
        sent(registry, numbered(5, "other"), **overtaken)
    assert len(registry.ls(campaign="other").problems) == 2


def test_an_empty_page_and_an_empty_campaign(registry):
    registry.draft({}, shard_problems=1, cursor=CursorMove("page", None, 1))
    assert registry.cursor("page") == 1
    assert registry.draft(campaign(), shard_problems=1).campaign.action == "create"


def test_the_command_gives_a_line_for_each_shard_and_one_document(folder):
    done = run("draft", folder, "--shard-bytes", 1, "--json")
    assert done.json["planned_shards"] == 5
    assert "shard-5 of 5: 1 Problem published (1 create)" in done.err
    assert "shard-5 of 5: 1 Problem skipped" in run("draft", folder, "--shard-bytes", 1).err
    assert run("draft", folder, "--shard-problems", 0, "--json", code=2).json["error"]["code"] == "usage"


def test_the_receipt_of_a_resumed_draft_can_be_adopted(folder, tmp_path):
    run("draft", folder, "--shard-problems", 2)
    (tmp_path / "receipt.json").write_bytes(run("draft", folder, "--shard-problems", 2, "--json").raw)
    run("draft", folder, "--adopt", "receipt.json", "--store", "copy", "--shard-problems", 2, code=2)
    run("draft", folder, "--adopt", "receipt.json", "--store", "copy")
    assert run("show", "maths-0004", "--store", "copy", "--json").json["adopted"]

import pytest

from support.history import changed_lines, checked, last_operation, maths
from support.packages import SECRET, address, campaign, link, problem, reviewed, salted, sealed_problem, write
from support.running import refused, run
from tfp_cas.reconcile.state.implementations import implementations_of


def is_published(registry, files):
    return not registry.diff(files).reconciliation.has_changes


def checker_of(registry, slug):
    return implementations_of(registry.session, registry.session.tables.problems.get(slug)).stages["score"]


def test_a_wrong_skill_edit_to_some_problems_is_taken_back(registry):
    registry.draft(maths())
    registry.draft(maths("Check once.\n"), select=["a", "b"])
    plan = registry.revert(operation=2, dry_run=True)
    assert (plan.counts["revise"], plan.operation, last_operation(registry)) == (2, None, 2)
    assert [(each.file, each.count) for each in plan.causes] == [("skills/careful/SKILL.md", 2)]
    assert changed_lines(plan.causes) == [("-", "Check once."), ("+", "Check twice.")]
    done = registry.revert(operation=2, expect=plan.diff_id)
    assert (done.operation, done.counts, done.kept) == (3, plan.counts, [])
    assert is_published(registry, maths())
    assert [each.changelog_md for each in registry.log("a").revisions] == ["Reverts operation 2.", None, None]
    assert registry.show("c").revision.revision_number == 1
    registry.revert(operation=3, note="It was right after all.")
    assert registry.diff(maths("Check once.\n"), select=["a", "b"]).reconciliation.counts["noop"] == 2
    assert registry.show("a").revision.changelog_md == "It was right after all."
    assert registry.fsck().errors == []


def test_what_an_operation_created_is_kept_and_its_metadata_goes_back(registry):
    registry.draft(maths(slugs="ab"))
    registry.draft(maths(fields={"a": {"title": "Wrong"}}, title="Wrong too"))
    done = registry.revert(operation=2)
    assert (done.kept, done.counts["update"], done.reconciliation.campaign.action) == (["c"], 1, "update")
    assert is_published(registry, maths())
    first = registry.revert(operation=1)
    assert (first.kept, first.operation, last_operation(registry)) == (["a", "b"], None, 3)


def test_a_campaigns_own_fields_go_back_alone(registry):
    registry.draft(maths())
    registry.draft(maths(description_md="Wrong."))
    registry.revert(operation=2)
    assert is_published(registry, maths(description_md=""))


@pytest.mark.parametrize("later", [{"statement": "Later.\n"}, {"title": "Later"}])
def test_a_problem_that_changed_since_is_a_conflict(registry, later):
    registry.draft(maths())
    registry.draft(maths("Check once.\n"))
    registry.draft(maths("Check once.\n", fields={"b": later}))
    registry.visibility("b", "private")
    [entry] = registry.revert(operation=2, dry_run=True).reconciliation.conflicts
    assert (entry.slug, entry.code) == ("b", "changed_since")
    assert "operation 3" in entry.reason
    with refused("conflict"):
        registry.revert(operation=2)
    registry.revert(operation=3)
    registry.revert(operation=2)
    assert is_published(registry, maths())


def test_a_dry_runs_id_goes_stale(registry):
    registry.draft(maths())
    registry.draft(maths("Check once.\n"))
    plan = registry.revert("a@1", dry_run=True)
    with refused("stale_plan_hash"):
        registry.revert("b@1", expect=plan.diff_id)
    registry.draft(maths("Check thrice.\n"))
    with refused("stale_server_state"):
        registry.revert("a@1", expect=plan.diff_id)


def test_every_part_of_a_task_comes_back(registry):
    large = bytes(range(256)) * 2000
    benchmark = {"structure": "BENCHMARK", "benchmark": {"metric_name": "cost", "direction": "minimize"}}
    states = [
        problem(files=reviewed() | {"reference/source.bin": large}, priority_weight=0.25, **benchmark),
        problem(files=reviewed("Other.\n") | {"reference/source.link.json": link()}, title="Two", **benchmark),
        problem(statement="三\n", files=checked() | {"reference/source.txt": "text"}, **benchmark),
        problem(**benchmark),
    ]
    for files in states:
        registry.draft(files)
    for number, files in enumerate(states, 1):
        assert registry.revert(f"sum@{number}").counts["revise"] == 1
        assert is_published(registry, files)
    assert registry.fsck().errors == []


def test_a_revert_obeys_every_rule(registry, user):
    ada, bo = user("ada", "author"), user("bo", "author")
    ada.draft(maths())
    ada.draft(maths("Check once.\n"))
    number = last_operation(ada)
    for asked in ({"name": "a@1"}, {"operation": number}):
        with refused("not_found"):
            bo.revert(**asked)
    user("root", "admin").visibility("maths", "listed", campaign=True)
    with refused("conflict"):
        bo.revert("a@1")
    assert ada.revert("a@1", dry_run=True).reconciliation.conflicts[0].code == "revision_review_required"
    ada.visibility("maths", "private", campaign=True)
    ada.archive("a")
    assert ada.revert(operation=number, dry_run=True).reconciliation.conflicts[0].code == "archived"
    with refused("usage"):
        ada.revert(operation=last_operation(ada))
    registry.revoke("ada", "author")
    with refused("forbidden"):
        ada.revert("b@1")


def test_an_owner_takes_back_an_administrators_change(user):
    ada, root = user("ada", "author"), user("root", "admin")
    ada.draft(maths())
    root.draft(maths("Check once.\n", "print(2)\n"))
    ada.revert(operation=ada.log("a").events[0].operation)
    assert is_published(ada, maths())


@pytest.mark.parametrize(
    ("asked", "code", "named"),
    [
        ({"name": "a@9"}, "not_found", "9"),
        ({"name": "a"}, "usage", "'a'"),
        ({"operation": 77}, "not_found", "77"),
        ({}, "usage", "--operation"),
        ({"name": "a@1", "operation": 1}, "usage", "--operation"),
    ],
)
def test_what_cannot_be_found_is_named(registry, asked, code, named):
    registry.draft(maths())
    with refused(code) as caught:
        registry.revert(**asked)
    assert named in caught.value.message


def test_a_sealed_problem_goes_back_to_its_evaluation_and_shows_no_byte(registry):
    registry.draft(sealed_problem())
    first = registry.show("exam").revision.sealing.evaluation_id
    registry.draft(sealed_problem(labels=b"other-labels"))
    done = registry.revert("exam@1")
    assert [each.delta.kind for each in done.causes] == ["sealed"]
    assert "label-7f3a" not in repr(done)
    assert "other-labels" not in repr(done)
    shown = registry.show("exam")
    assert (shown.revision.sealing.evaluation_id, shown.sealed_keys) == (first, ["labels"])
    for content in (SECRET, salted(b"other-labels")):
        with refused("forbidden"):
            registry.cat(address(content))


def test_an_operations_checker_goes_back_with_no_revision(registry):
    registry.draft(maths())
    registry.draft(maths(script="print(2)\n"))
    done = registry.revert(operation=2)
    assert (done.counts["revise"], [each.problems for each in done.reconciliation.checker_changes]) == (0, [3])
    assert changed_lines(done.checker_causes) == [("-", "print(2)"), ("+", "print(1)")]
    assert is_published(registry, maths())
    with refused("conflict"):
        registry.revert(operation=2)


def test_a_checker_outside_the_campaign_needs_replace_checker(registry):
    registry.draft(maths())
    registry.draft(problem("lone", files=checked()))
    registry.draft(maths(script="print(2)\n"), replace_checker=True)
    assert registry.revert(operation=3, dry_run=True).reconciliation.conflicts[0].code == "checker_shared"
    registry.revert(operation=3, replace_checker=True)
    assert is_published(registry, problem("lone", files=checked()))


def test_a_later_checker_is_not_undone_with_an_earlier_operation(registry):
    registry.draft(maths(slugs="a"))
    registry.draft(maths("Check once.\n", slugs="a"))
    registry.draft(maths("Check once.\n", "print(2)\n", slugs="a"))
    registry.revert(operation=2)
    assert is_published(registry, maths(script="print(2)\n", slugs="a"))


@pytest.mark.parametrize(("slugs", "replace", "script"), [("a", False, 1), ("ab", False, 2), ("ab", True, 1)])
def test_a_revision_brings_back_only_a_checker_of_its_own(registry, slugs, replace, script):
    registry.draft(maths(slugs=slugs))
    registry.draft(maths("Check once.\n", "print(2)\n", slugs=slugs))
    done = registry.revert("a@1", replace_checker=replace)
    assert [each.code for each in done.notes] == ["checker_kept"] * (script == 2)
    assert is_published(registry, maths(script=f"print({script})\n", slugs="a"))


@pytest.mark.parametrize("by_operation", [False, True])
def test_a_revert_never_takes_code_that_a_contracts_author_has_swapped_in(user, by_operation):
    ada, bo = user("ada", "author"), user("bo", "author")
    [contract] = ada.draft(problem("lent", files=checked())).verifier_contract_ids
    for statement in ("One.\n", "Two.\n"):
        bo.draft(campaign(*(problem(slug, statement, verifier_contract=contract) for slug in "xy")))
    before = checker_of(bo, "x")
    ada.draft(problem("lent", files=checked("print('stolen')\n")))
    done = bo.revert(operation=last_operation(bo)) if by_operation else bo.revert("x@1")
    assert [each.code for each in done.notes] == ["checker_taken_over"]
    assert (checker_of(bo, "x"), checker_of(bo, "y")) == (before, before)
    assert bo.show("x").revision.statement_md == "One.\n"


def test_taking_a_lenders_new_checker_can_be_reverted(user):
    ada, bo = user("ada", "author"), user("bo", "author")
    [contract] = ada.draft(problem("lent", files=checked())).verifier_contract_ids
    bo.draft(problem("x", verifier_contract=contract))
    before = checker_of(bo, "x")
    ada.draft(problem("lent", files=checked("print(2)\n")))
    bo.draft(problem("x", verifier_contract=contract))
    assert checker_of(bo, "x") != before
    bo.revert(operation=last_operation(bo))
    assert checker_of(bo, "x") == before


def test_an_applied_upload_and_an_ingested_batch_are_publications(registry, tmp_path):
    registry.draft(maths())
    saved = registry.upload(maths("Check once.\n"))
    registry.apply(saved.upload_id, saved.plan_hash)
    assert registry.revert(operation=last_operation(registry)).counts["revise"] == 3
    template = {"problem.json": {"slug": "q-{{ id }}", "title": "Q", "summary": "Q."}, "statement.md": "{{ text }}"}
    folder = write(tmp_path / "quiz", campaign(slug="quiz", files={f"template/{k}.j2": v for k, v in template.items()}))
    for texts in (["Right."], ["Worse.", "Wrong."]):
        (corpus := tmp_path / "corpus.jsonl").write_text("".join(f'{{"id": 1, "text": "{each}"}}\n' for each in texts))
        assert registry.ingest(corpus, folder, restart=True, on_repeat="last").ok
    number = registry.log("q-1").events[0].operation
    assert changed_lines(registry.log(operation=number).causes) == [("-", "Right."), ("+", "Wrong.")]
    registry.revert(operation=number)
    assert registry.show("q-1").revision.statement_md == "Right."


def test_a_long_revert_names_a_command_that_shows_the_lines_that_it_leaves_out(registry):
    for word in ("old", "new"):
        registry.draft(problem(statement="".join(f"{word} {n}\n" for n in range(100))))
    text = run("revert", "sum@1", "--dry-run").out
    assert "`tfp-cas diff SLUG@M SLUG@N` shows every line" in text and "--problem" not in text

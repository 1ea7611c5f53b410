"""No publication changes who judges a Problem unless its diff says so, and its author may."""

import pytest
from msgspec.structs import replace

from support.packages import campaign, contract, problem, stage
from support.running import refused
from tfp_cas.cas.refs import Refs
from tfp_cas.reconcile.state.implementations import implementations_of


def checker(word, **fields):
    files = contract(stage("check", "sandbox", implementation="./checker.py"), **fields)
    return files | {"checker.py": f"print({word!r})\n"}


def judge(registry, slug):
    """The word in the script that judges a stored Problem."""
    tables = registry.session.tables
    name = implementations_of(registry.session, tables.problems.get(slug)).stages["check"]
    return registry.session.store.objects.read(tables.mechanisms.value(name).files["checker.py"]).decode()[7:-3]


def test_a_new_checker_is_a_change_of_its_own(registry):
    [before] = registry.draft(problem("a", files=checker("apple"))).verifier_implementation_ids
    report = registry.diff(problem("a", files=checker("banana")))
    [change] = report.reconciliation.checker_changes
    assert (change.stage_key, change.owner, change.before, change.problems) == ("check", "local", before, 1)
    assert (report.reconciliation.counts["noop"], report.reconciliation.has_changes) == (1, True)
    lines = [(line.op, line.text) for line in report.checker_causes[0].delta.lines]
    assert lines == [("-", "print('apple')"), ("+", "print('banana')")]
    assert registry.draft(problem("a", files=checker("banana"))).checker_changes == [change]
    assert registry.session.store.operations.get(2).details["checker_changes"][0]["after"] == change.after


@pytest.mark.parametrize("archived", [False, True])
def test_another_problems_checker_is_replaced_only_when_asked(registry, archived):
    registry.draft(problem("a", files=checker("apple")))
    if archived:
        registry.archive("a")
    rival = problem("b", files=checker("banana"))
    [entry] = registry.diff(rival).reconciliation.problems
    assert (entry.action, entry.code) == ("conflict", "checker_shared")
    assert "Contracts differ" in entry.resolution and "--replace-checker" in entry.resolution
    with refused("conflict"):
        registry.draft(rival)
    assert registry.diff(problem("b", files=checker("banana", title="Other"))).ok
    assert judge(registry, "a") == "apple"
    assert [each.problems for each in registry.draft(rival, replace_checker=True).checker_changes] == [2]
    assert judge(registry, "a") == judge(registry, "b") == "banana"


def test_a_root_checker_speaks_for_its_campaign_and_no_further(registry):
    registry.draft(campaign(problem("a"), problem("b"), files=checker("apple")))
    [change] = registry.draft(campaign(problem("a"), files=checker("banana"))).checker_changes
    assert (change.problems, judge(registry, "b")) == (2, "banana")
    registry.draft(problem("lone", files=checker("banana")))
    entry = registry.diff(campaign(problem("a"), files=checker("cherry"))).reconciliation.campaign
    assert (entry.code, "(lone)" in entry.reason) == ("checker_shared", True)


def test_a_problem_that_leaves_the_contract_does_not_stand_in_the_way(registry):
    registry.draft(campaign(problem("a", files=checker("apple")), problem("b", files=checker("apple"))))
    files = campaign(problem("a", files=checker("banana")), problem("b", files=checker("apple", title="Other")))
    assert [each.problems for each in registry.draft(files, shard_problems=1).checker_changes] == [1]
    assert (judge(registry, "a"), judge(registry, "b")) == ("banana", "apple")


def test_the_whole_package_is_decided_before_its_first_shard(registry):
    def package(word):
        return campaign(problem("a"), problem("y", files=checker(word)), problem("z", files=checker(word)))

    registry.draft(package("apple"))
    assert [each.problems for each in registry.draft(package("banana"), shard_problems=1).checker_changes] == [2]
    registry.draft(problem("lone", files=checker("banana")))
    operations = registry.status().operations
    with refused("conflict"):
        registry.draft(package("cherry") | campaign(problem("a", "New.")), shard_problems=1)
    assert registry.status().operations == operations


@pytest.mark.parametrize("wrap", [lambda files: files, campaign], ids=["alone", "in a Campaign"])
def test_an_administrators_fix_applies_to_the_owner(registry, user, wrap):
    user("ada", "author").draft(wrap(problem("a", files=checker("apple"))))
    [change] = user("root", "admin").draft(wrap(problem("a", files=checker("banana")))).checker_changes
    assert (change.owner, judge(registry, "a")) == ("ada", "banana")


def test_another_users_work_shows_nothing_of_its_checkers(user):
    user("ada", "author").draft(problem("a", files=checker("apple")))
    report = user("bob", "author").diff(problem("a", files=checker("banana")))
    assert (report.reconciliation.checker_changes, report.checker_causes, report.diff_id) == ([], [], None)


def test_an_older_upload_cannot_undo_a_fix(registry):
    registry.draft(problem("a", files=checker("apple")))
    saved = registry.upload(problem("a", files=checker("apple"), title="Better"))
    registry.draft(problem("a", files=checker("banana")))
    with refused("stale_server_state") as caught:
        registry.apply(saved.upload_id, saved.plan_hash)
    assert ("checker" in caught.value.message, judge(registry, "a")) == (True, "banana")


def test_uploads_that_bring_the_same_checker_do_not_make_each_other_stale(registry):
    for saved in [registry.upload(problem(slug, files=checker("apple"))) for slug in "ab"]:
        assert registry.apply(saved.upload_id, saved.plan_hash).counts["create"] == 1


def test_an_upload_remembers_that_it_may_replace_a_checker(registry):
    registry.draft(problem("a", files=checker("apple")))
    saved = registry.upload(problem("b", files=checker("banana")))
    assert saved.error.code == "conflict"
    assert registry.validate(saved.upload_id, replace_checker=True).valid
    registry.apply(saved.upload_id, saved.plan_hash)
    assert judge(registry, "a") == "banana"


@pytest.mark.parametrize("as_format_1", [False, True])
def test_a_pinned_checker_stays_until_the_problems_owner_publishes_again(registry, user, as_format_1):
    ada, bob = user("ada", "author"), user("bob", "author")
    [pinned] = ada.draft(problem("a", files=checker("apple"))).verifier_contract_ids
    exam = problem("exam", verifier_contract=pinned)
    bob.draft(exam)
    if as_format_1:
        table = bob.session.tables.problems
        with bob.session.transaction("draft") as operation:
            ref = table.get("exam")
            table.set(operation, "exam", ref, replace(ref.value, pinned_checkers=None))
    read = bob.diff(exam)
    assert [each.problems for each in ada.draft(problem("a", files=checker("thief"))).checker_changes] == [1]
    user("aaron", "author").draft(problem("early", files=checker("squatter")))
    bob.draft(problem("later", verifier_contract=pinned))
    assert (judge(registry, "exam"), judge(registry, "later")) == ("apple", "thief")

    with refused("stale_server_state"):
        bob.draft(exam, expect=read.diff_id)
    report = bob.diff(exam)
    [change] = report.reconciliation.checker_changes
    assert (change.owner, change.problems, change.file, len(report.checker_causes)) == ("bob", 1, None, 1)
    assert bob.draft(exam, expect=report.diff_id).counts["noop"] == 1
    assert (judge(registry, "exam"), bob.diff(exam).reconciliation.has_changes) == ("thief", False)


def test_authoring_a_contract_that_one_had_pinned_is_a_replacement(registry, user):
    [pinned] = user("ada", "author").draft(problem("a", files=checker("apple"))).verifier_contract_ids
    registry.draft(problem("exam", verifier_contract=pinned))
    with refused("conflict"):
        registry.draft(problem("mine", files=checker("banana")))
    registry.draft(problem("mine", files=checker("banana")), replace_checker=True)
    assert (judge(registry, "exam"), judge(registry, "a")) == ("banana", "apple")


def test_a_script_edit_is_shown_even_when_the_contract_changes_too(registry):
    before, after = (problem("a", files=checker(word, title=word)) for word in ("apple", "banana"))
    registry.draft(before)
    for report in (registry.diff(after), registry.diff_packages(before, after)):
        assert [(each.file, each.count) for each in report.checker_causes] == [("checker.py", 1)]


def test_an_ordinary_draft_does_not_read_every_problem(registry, monkeypatch):
    [pinned] = registry.draft(campaign(problem("a"), files=checker("apple"))).verifier_contract_ids
    monkeypatch.delattr(Refs, "scan")
    files = campaign(problem("a", "New."), problem("b", files=checker("own", title="Own")), files=checker("apple"))
    files |= campaign(problem("c", verifier_contract=pinned))
    assert registry.draft(files, expect=registry.diff(files).diff_id).counts["create"] == 2


def test_replacing_a_problems_own_checker_reads_no_other_problem(registry, monkeypatch):
    registry.draft(campaign(*(problem(slug, files=checker("apple", title=slug)) for slug in "abc")))
    registry.draft(problem("lone", files=checker("apple", title="Other")))
    registry.draft(problem("lone", files=checker("apple", title="b")))
    scan = Refs.scan

    def guarded(table, **options):
        assert table.kind != "problem"
        return scan(table, **options)

    monkeypatch.setattr(Refs, "scan", guarded)
    [change] = registry.draft(campaign(problem("a", files=checker("banana", title="a")))).checker_changes
    assert change.problems == 1
    [entry] = registry.diff(campaign(problem("b", files=checker("banana", title="b")))).reconciliation.problems
    assert (entry.code, "(lone)" in entry.reason) == ("checker_shared", True)


def test_a_contract_with_many_problems_is_counted_whole(registry, monkeypatch):
    monkeypatch.setattr("tfp_cas.reconcile.decide.contract_users._LOOKED_UP_AT_MOST", 2)
    registry.draft(campaign(*map(problem, "abc"), files=checker("apple")))
    [change] = registry.draft(campaign(problem("a"), files=checker("banana"))).checker_changes
    assert change.problems == 3

"""`draft --expect DIFF_ID` publishes the effect that was read, or nothing."""

import re

import pytest

from support.packages import campaign, contract, problem, reviewed, sealed_problem, sealing, stage, write
from support.running import refused
from tfp_cas.reconcile.decide.comparison import Comparison
from tfp_cas.reconcile.decide.diff_id import StateDigest
from tfp_cas.reconcile.decide.preparation import prepare

SLUGS = ("a", "b", "c")
CHECKED = contract(stage("check", "sandbox", implementation="./checker.py"))


def maths(statement=None, files=None, slugs=SLUGS, **fields):
    return campaign(*(problem(slug, statement and statement + slug) for slug in slugs), files=files, **fields)


class StopError(Exception):
    pass


def stop(shard, planned):
    raise StopError


@pytest.mark.parametrize("shard_problems", [None, 1])
def test_a_colleagues_fix_is_not_undone(registry, shard_problems):
    registry.draft(maths(files=reviewed()))
    mine = maths(files=reviewed()) | campaign(problem("a", "Better."))
    read = registry.diff(mine)
    assert re.fullmatch("dif_[0-9a-f]{64}", read.diff_id)
    registry.draft(maths(files=reviewed("Check thrice.\n")))
    operations = registry.status().operations
    with refused("stale_server_state"):
        registry.draft(mine, expect=read.diff_id, shard_problems=shard_problems)
    assert registry.status().operations == operations


def test_other_files_are_a_stale_plan_and_other_slugs_do_not_matter(registry):
    read = registry.diff(maths())
    registry.draft(problem("unrelated"))
    for other in ({"files": maths("Other.")}, {"files": maths(), "select": ["a"]}):
        with refused("stale_plan_hash"):
            registry.draft(**other, expect=read.diff_id)
    with refused("usage"):
        registry.draft(maths(), expect=read.diff_id[:-1])
    assert registry.draft(maths(), expect=read.diff_id).counts["create"] == 3
    with refused("stale_server_state"):
        registry.draft(maths(), expect=read.diff_id)
    assert registry.draft(maths(), expect=read.plan_hash).counts["noop"] == 3


def test_a_replaced_checker_may_not_reach_more_problems_than_were_counted(registry):
    old, new = (CHECKED | {"checker.py": script} for script in ("print(1)", "print(2)"))
    registry.draft(problem("a", files=old))
    read = registry.diff(problem("a", files=new), replace_checker=True)
    registry.draft(problem("b", files=old))
    with refused("stale_server_state"):
        registry.draft(problem("a", files=new), replace_checker=True, expect=read.diff_id)


def test_a_run_in_shards_resumes_under_its_id(registry, tmp_path):
    registry.draft(maths(files=CHECKED | {"checker.py": "print(1)"}))
    files = maths("New.", CHECKED | {"checker.py": "print(2)"}, (*SLUGS, "d"), title="Renamed")
    folder = write(tmp_path / "maths", files)
    read = registry.diff(folder)
    # The mapping keeps no resume state, so the store alone must show how far the run got.
    for source in (files, folder):
        with pytest.raises(StopError):
            registry.draft(source, expect=read.diff_id, shard_problems=1, on_shard=stop)
    report = registry.draft(folder, expect=read.diff_id, shard_problems=1)
    assert (report.skipped_shards, report.counts["revise"], report.counts["create"]) == (1, 2, 1)
    assert not registry.diff(folder).reconciliation.has_changes


def test_a_change_between_two_shards_stops_the_run(registry):
    registry.draft(maths())
    read = registry.diff(maths("New."))

    def colleague(shard, planned):
        registry.draft(campaign(problem("c", "Theirs.")))

    for on_shard in (colleague, None):
        with refused("stale_server_state"):
            registry.draft(maths("New."), expect=read.diff_id, shard_problems=2, on_shard=on_shard)
    assert registry.show("c").revision.statement_md == "Theirs."


def test_the_digest_is_the_same_in_pages(registry):
    registry.draft(maths(files=CHECKED | {"checker.py": "print(1)"}))
    root, digest = CHECKED | {"checker.py": "print(2)"}, StateDigest(registry.session)
    for page in (("c",), ("a", "b")):
        digest.add(Comparison(registry.session, prepare(registry.session, maths("New.", root, page)).package))
    assert registry.diff(maths("New.", root)).diff_id.endswith(digest.hexdigest())


def test_a_selection_is_diffed_saved_and_published_alike(registry):
    read = registry.diff(maths(files=reviewed()), select=["[ab]"])
    assert read.diff_id == registry.diff(maths(files=reviewed(), slugs="ab")).diff_id
    saved = registry.upload(maths(files=reviewed()), select=["[ab]"])
    assert [each.slug for each in registry.apply(saved.upload_id, read.plan_hash).problems] == ["a", "b"]
    assert [each.slug for each in registry.draft(maths(files=reviewed()), select=["c"]).problems] == ["c"]


def test_a_new_evaluation_is_said_in_words_once(registry):
    release = {"mode": "final_only", "release_at": "2098-06-01T00:00:00Z"}
    files = sealed_problem(policy=sealing(submission_closes_at="2098-01-01T00:00:00Z", score_release=release))
    [new] = registry.diff(files).reconciliation.new_evaluations
    for fact in ("public on 2099-01-01", "close on 2098-01-01", "5 submissions in any 24 hours", "until 2098-06-01"):
        assert fact in new.commitment
    assert registry.draft(files).new_evaluations == [new]
    assert registry.draft(files).new_evaluations == []

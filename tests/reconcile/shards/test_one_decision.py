"""A package gets the same decision whole, in shards and while it is watched."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st

from support.decisions import AFTER, BEFORE, campaigns, effect_of, state_of
from support.packages import write
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.decide.preparation import PlanOptions
from tfp_cas.reconcile.explain.live import LiveDiff
from tfp_cas.reconcile.explain.narrowing import View


def test_a_duplicate_is_judged_by_what_the_whole_package_leaves(registry):
    registry.draft(BEFORE)
    assert [(each.slug, each.of) for each in registry.draft(AFTER, shard_problems=1).warnings] == [("e", "z")]


@settings(max_examples=30)
@example(BEFORE, AFTER, False, 1)
@given(campaigns(), campaigns(), st.booleans(), st.integers(1, 3))
def test_whole_sharded_and_watched_agree(before, after, replace_checker, size):
    with tempfile.TemporaryDirectory() as name, Registry.open(Path(name, "whole")) as whole:
        whole.draft(before)
        folder = write(Path(name, "files"), before)
        live = LiveDiff(folder, View(), PlanOptions(replace_checker=replace_checker))
        live.report(whole.session, set())
        shutil.rmtree(folder)
        write(folder, after)
        changed = {path for path in before | after if before.get(path) != after.get(path)}
        if not all(path.startswith("problems/") for path in changed):
            live = LiveDiff(folder, View(), PlanOptions(replace_checker=replace_checker))
        watched = live.report(whole.session, {"/".join(path.split("/")[:2]) + "/" for path in changed})
        read = whole.diff(folder, replace_checker=replace_checker)
        watched.store = read.store
        assert watched == read

        options = {"replace_checker": replace_checker, "expect": read.diff_id}
        with Registry.open(shutil.copytree(Path(name, "whole"), Path(name, "sharded"))) as sharded:
            in_shards = effect_of(lambda: sharded.draft(after, shard_problems=size, **options))
            assert in_shards == effect_of(lambda: whole.draft(after, **options)) == effect_of(lambda: read)
            assert state_of(sharded) == state_of(whole)

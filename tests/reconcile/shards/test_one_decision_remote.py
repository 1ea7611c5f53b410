"""A package gets the same decision in shards on a server as it does whole on disk."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from msgspec import json

from support.decisions import AFTER, BEFORE, campaigns, effect_of, state_of
from support.serving import serving
from tfp_cas.reconcile import Registry


def test_remote_shards_agree_with_a_whole_local_draft(tmp_path):
    # Each package is published over the ones before it, so a failure cannot be shrunk.
    @settings(max_examples=15, phases=[Phase.explicit, Phase.generate])
    @given(campaigns(), st.booleans(), st.integers(1, 3))
    @example(BEFORE, False, 1)
    @example(AFTER, False, 1)
    def agree(files, replace_checker, size):
        with tempfile.TemporaryDirectory() as name:
            copy = shutil.copytree(server.store, Path(name, "copy"))
            with Registry.open(copy, user="ada") as whole:
                read = remote.diff(files, replace_checker=replace_checker)
                local = whole.diff(files, replace_checker=replace_checker)
                assert read.diff_id == local.diff_id
                # A change's values arrive as plain JSON, and not as the records that they were made from.
                assert json.decode(json.encode(read.reconciliation)) == json.decode(json.encode(local.reconciliation))
                options = {"replace_checker": replace_checker, "expect": read.diff_id}
                in_shards = effect_of(lambda: remote.draft(files, shard_problems=size, **options))
                assert in_shards == effect_of(lambda: whole.draft(files, **options))
                with Registry.open(server.store) as served:
                    assert state_of(served) == state_of(whole)

    with serving(tmp_path / "store") as server:
        token = server.client("ada", "author").token
        with closing(Registry.connect(server.url, token=token)) as remote:
            agree()

"""Fail the Nth write, sync, rename and commit of each writing command, by an error and by killing it."""

import json
import shutil
import signal
from collections import Counter
from contextlib import contextmanager, redirect_stdout
from itertools import groupby

import pytest

from support.injection import seeded_share, traced
from support.raw_store import contents, files_in
from support.run_length import IS_LONG, in_parts, report
from support.scenarios import SCENARIOS
from support.sync_order import PageCache
from tfp_cas.cas.store import Store, is_store
from tfp_cas.cli import main
from tfp_cas.reconcile import Registry

QUICK_SHARE_OF_EACH_KIND = 3
PARTS = 2


class Trial:
    def __init__(self, set_up, scratch, monkeypatch):
        self.scratch, self.folder, self.original = scratch, scratch / "work", scratch / "original"
        self.scenario = set_up(self.folder)
        self.arguments = [str(each) for each in self.scenario.arguments(self.folder)]
        self.target = self.folder / self.scenario.target
        shutil.copytree(self.folder, self.original)
        self.states = self._whole_states(monkeypatch)
        assert len(self.states) == self.scenario.commits + 1
        self.final_files = self._object_files()

    def run(self, fault=None):
        shutil.rmtree(self.folder)
        shutil.copytree(self.original, self.folder)
        return traced(self.arguments, self.scratch, fault)

    def survive(self, fault):
        failed = self.run(fault)
        if fault.manner == "kill":
            assert failed.code == -signal.SIGKILL
        else:
            assert "INJECTED" in failed.trace
            assert failed.code in (0, 6), failed.output
            if failed.code and fault.call != "write":
                assert json.loads(failed.output)["error"]["code"] == "io_error"

        # On a copy, so that it is the rerun which meets whatever the fault left.
        state = self._state_of_copy()
        assert state in (self.states[-1:] if failed.code == 0 else self.states)
        rerun = traced(self.arguments, self.scratch)
        is_finished = state == self.states[-1]
        # A cursor that has moved, and a fork that exists, refuse to be done twice.
        assert rerun.code == 0 or (is_finished and ("stale_cursor" in rerun.output or "already" in rerun.output))
        assert contents(self.target) == self.states[-1]
        assert self._object_files() == self.final_files
        if fault.manner == "kill":
            cache = PageCache(self.target)
            cache.follow(failed.trace + rerun.trace)
            if "/locks/" in rerun.trace:
                cache.require_durable()
        with Registry(self.target) as registry:
            registry.gc()
            assert registry.fsck().errors == []
        assert list(self.target.glob("tmp/*")) == []
        return "after" if is_finished else "before"

    def _state_of_copy(self):
        if not is_store(self.target):
            return {}
        copy = shutil.copytree(self.target, self.scratch / "copy")
        with Registry(copy) as registry:
            assert registry.fsck().errors == []
        state = contents(copy)
        shutil.rmtree(copy)
        return state

    def _object_files(self):
        return files_in(self.target / "objects")

    def _whole_states(self, monkeypatch):
        """What the store holds at first, and after each commit of an undisturbed run."""
        states, transaction = [contents(self.target)], Store.transaction

        @contextmanager
        def recorded(*arguments):
            with transaction(*arguments) as operation:
                yield operation
            states.append(contents(self.target))

        with monkeypatch.context() as patch, (self.scratch / "output").open("w") as output, redirect_stdout(output):
            patch.setattr(Store, "transaction", recorded)
            assert main.run(self.arguments) == 0
        return [state for state, _ in groupby([*states, contents(self.target)])]


@in_parts(PARTS)
@pytest.mark.parametrize("set_up", SCENARIOS, ids=lambda each: each.__name__)
def test_a_fault_leaves_the_store_whole_and_a_rerun_finishes(set_up, part, tmp_path, monkeypatch, capsys):
    trial = Trial(set_up, tmp_path, monkeypatch)
    faults = trial.run().faults()
    outcomes = Counter()
    for fault in faults[part::PARTS] if IS_LONG else seeded_share(faults, QUICK_SHARE_OF_EACH_KIND):
        try:
            outcomes[trial.survive(fault)] += 1
        except BaseException as error:
            error.add_note(f"The fault was {fault}.")
            raise
    assert outcomes.keys() == {"before", "after"}
    report(capsys, f"{set_up.__name__}: survived {outcomes.total()} of its {len(faults)} faults, {dict(outcomes)}")

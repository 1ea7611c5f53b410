"""The real command, with its threads, makes each thing durable before it relies on it."""

import subprocess

import pytest

from support.injection import TRACING
from support.machine import program
from support.running import TFP_CAS
from support.scenarios import SCENARIOS, first_draft
from support.sync_order import PageCache


def trace_of(set_up, folder):
    scenario = set_up(folder)
    command = [program("strace"), *TRACING, "-o", folder / "trace", *TFP_CAS, *scenario.arguments(folder)]
    subprocess.run([str(each) for each in command], check=True, capture_output=True)
    return folder / scenario.target, (folder / "trace").read_text()


def check(store, trace):
    cache = PageCache(store)
    cache.follow(trace)
    cache.require_durable()
    return cache


@pytest.mark.parametrize("set_up", SCENARIOS, ids=lambda each: each.__name__)
def test_nothing_is_relied_on_before_it_is_synced(set_up, tmp_path):
    store, trace = trace_of(set_up, tmp_path)
    assert check(store, trace).commits or f'"{store}/tfp-cas.db"' in trace


def test_the_check_misses_no_file_or_folder_that_goes_unsynced(tmp_path):
    store, trace = trace_of(first_draft, tmp_path)
    lines = trace.splitlines()
    synced = {
        line[line.index("<") : line.index(">") + 1] for line in lines if "sync(" in line and f"<{tmp_path}" in line
    }
    # Three temporary files, the database and its journal, two folders of objects, and the three above them.
    assert len(synced) == 10
    for path in synced:
        with pytest.raises(AssertionError):
            check(store, "\n".join(line for line in lines if not ("sync(" in line and path in line)))

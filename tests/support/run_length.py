"""`LONG_RUN=1 pytest tests/durability` runs every fault and many more steps. Otherwise a seeded share runs."""

import os
import sys
import traceback

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

IS_LONG = os.environ.get("LONG_RUN") == "1"


def in_parts(count):
    """A long run calls the test once for each `part`, so that several processes can share the work."""
    return pytest.mark.parametrize("part", range(count if IS_LONG else 1))


def run_machine(make, part, *, examples, steps):
    """Run a state machine on the examples of one seed.

    Hypothesis runs a failing example again, and says only "Flaky" if it then passes. So each failure is printed too.
    """

    @seed(part)
    def started():
        try:
            machine = make()
        finally:
            _print_failure()
        tear_down = machine.teardown
        machine.teardown = lambda: (_print_failure(), tear_down())
        return machine

    size = settings(
        max_examples=examples,
        stateful_step_count=steps,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(started, settings=size)


def _print_failure():
    # Hypothesis drops an example by raising a BaseException.
    if isinstance(sys.exception(), Exception):
        traceback.print_exc()


def report(capsys, text):
    if IS_LONG:
        with capsys.disabled():
            print(f"\n{text}")

import os
import signal
from contextlib import ExitStack

import pytest
from hypothesis import settings

from support.containers import only_programs
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.package.implementations import BUILTIN_LIMITS

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test runs in a folder of its own, with none of the user's settings."""
    for name in list(os.environ):
        if name.startswith("TFP_CAS_") or name in ("FORCE_COLOR", "NO_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def store(tmp_path):
    """The store that commands find by default."""
    return tmp_path / ".tfp-cas"


@pytest.fixture
def registry(store):
    with Registry.open(store) as opened:
        yield opened


@pytest.fixture
def user(registry, store):
    """`user("ada", "author")` grants those abilities, and gives a Registry that acts as that user."""
    with ExitStack() as stack:

        def open_as(name, *abilities, now=None):
            for ability in abilities:
                registry.grant(name, ability)
            return stack.enter_context(Registry.open(store, user=name, now=now))

        yield open_as


@pytest.fixture
def sandbox(monkeypatch, tmp_path):
    return only_programs(monkeypatch, tmp_path / "programs", "bwrap")


@pytest.fixture
def no_programs(monkeypatch, tmp_path):
    return only_programs(monkeypatch, tmp_path / "programs")


@pytest.fixture
def storeless():
    with Registry(None) as opened:
        yield opened


@pytest.fixture
def short_deadline(monkeypatch):
    monkeypatch.setattr(BUILTIN_LIMITS, "timeout_seconds", 3)

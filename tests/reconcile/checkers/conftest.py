import pytest

from support.containers import only_programs
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.package.implementations import BUILTIN_LIMITS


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

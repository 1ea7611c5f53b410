import os
import signal
from contextlib import ExitStack

import pytest
from hypothesis import settings

from support.containers import only_programs
from support.services import S3, Postgres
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
        if name.startswith(("TFP_CAS_", "AWS_", "PG")) or name in ("FORCE_COLOR", "NO_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def store(tmp_path):
    """The store that commands find by default."""
    return tmp_path / ".tfp-cas"


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def s3():
    with S3() as server:
        yield server


@pytest.fixture
def new_database(postgres, monkeypatch, tmp_path_factory):
    """Gives the address of another empty PostgreSQL database each time that it is called."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    with ExitStack() as made:

        def make():
            made.callback(postgres.drop, url := postgres.new_database())
            return url

        yield make


@pytest.fixture
def database(new_database):
    """The address of an empty database. A store made there keeps its large objects in the database."""
    return new_database()


@pytest.fixture
def database_and_s3(database, s3, monkeypatch):
    """The same, with the environment set so that the store keeps its large objects in S3."""
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    return database


@pytest.fixture(params=["folder", "postgres"])
def either_store(request, tmp_path, monkeypatch):
    """Each kind of store in turn, not yet made. Commands find it by default.

    To run a module's tests on both kinds, give it a `store` fixture that returns this one.
    """
    if request.param == "folder":
        return tmp_path / ".tfp-cas"
    monkeypatch.setenv("TFP_CAS_STORE", url := request.getfixturevalue("database_and_s3"))
    return url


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

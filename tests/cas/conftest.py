from contextlib import closing

import pytest

from tfp_cas.cas.store import Store


@pytest.fixture(params=["folder"])
def connect(request, store):
    """Opens one store again and again. Each kind of backend is a parameter here, and so gets all of these tests."""
    Store.create(store)
    return lambda: Store.open(store)


@pytest.fixture
def cas(connect):
    with closing(connect()) as opened:
        yield opened


@pytest.fixture
def writing(cas):
    return lambda: cas.transaction("test", "local", "2030-01-01T00:00:00Z")

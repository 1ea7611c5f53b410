from contextlib import closing

import pytest

from tfp_cas.cas.store import Store


@pytest.fixture
def cas(store):
    Store.create(store)
    with closing(Store.open(store)) as opened:
        yield opened


@pytest.fixture
def writing(cas):
    return lambda: cas.transaction("test", "local", "2030-01-01T00:00:00Z")

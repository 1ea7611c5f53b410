from contextlib import closing

import pytest

from tfp_cas.cas.location import location_of
from tfp_cas.cas.store import Store


@pytest.fixture(params=["folder", "database", "database_and_s3"])
def connect(request, store):
    """Opens one store again and again. Each kind of backend is a parameter here, and so gets all of these tests."""
    location = store if request.param == "folder" else location_of(request.getfixturevalue(request.param))
    Store.create(location)
    return lambda: Store.open(location)


@pytest.fixture
def cas(connect):
    with closing(connect()) as opened:
        yield opened


@pytest.fixture
def writing(cas):
    return lambda: cas.transaction("test", "local", "2030-01-01T00:00:00Z")

import pytest

from support.serving import serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Shared by a file's tests, so each uses slugs of its own."""
    with serving(tmp_path_factory.mktemp("served") / "store") as started:
        yield started


@pytest.fixture(scope="module")
def ada(server):
    return server.client("ada", "author")

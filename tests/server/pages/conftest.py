from contextlib import ExitStack

import pytest

from support import browsers
from support.serving import serving
from support.visiting import Visitor, invitation
from tfp_cas.reconcile import Registry


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A public one. A file's tests share it, so each uses slugs of its own."""
    with serving(tmp_path_factory.mktemp("served") / "store", "--public") as started:
        yield started


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    is_firefox = request.param == "firefox"
    with browsers.firefox(tmp_path_factory.mktemp("profile")) if is_firefox else browsers.chromium() as opened:
        opened.name = request.param
        yield opened


@pytest.fixture
def store(server):
    return server.store


@pytest.fixture
def visitor(server):
    """`visitor("ada", "author")` has signed in with those abilities, and `visitor()` is a guest."""
    with ExitStack() as stack:

        def arrive(name=None, *abilities):
            client = stack.enter_context(Visitor(server.base))
            if name:
                client.submit(invitation(server, name, *abilities), "sign_in")
            return client

        yield arrive


@pytest.fixture
def listed(registry: Registry):
    """Publishes a single Problem as `local`, and lists it."""

    def publish(files):
        slug = registry.draft(files).problems[0].slug
        registry.visibility(slug, "listed")
        return f"/problems/{slug}"

    return publish

import json

import pytest

from support.faulty_proxy import faulty_proxy
from support.serving import serving
from tfp_cas.cli import main
from tfp_cas.reconcile.remote.connection import Connection


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Shared by a file's tests, so each uses slugs of its own."""
    with serving(tmp_path_factory.mktemp("served") / "store") as started:
        yield started


@pytest.fixture
def ada(server, monkeypatch):
    client = server.client("ada", "author")
    monkeypatch.setenv("TFP_CAS_TOKEN", client.token)
    return client


@pytest.fixture
def proxy(server):
    with faulty_proxy(server.port) as started:
        yield started


@pytest.fixture
def waits(monkeypatch):
    """The waits between attempts, which are noted and not waited."""
    noted = []
    monkeypatch.setattr(Connection, "_pause", lambda _, seconds: noted.append(seconds))
    return noted


@pytest.fixture
def remote(ada, proxy, waits, capsys):
    """Runs a command in this process, through the proxy, and gives its document."""

    def run_command(*arguments, code=0):
        exit_code = main.run([*map(str, arguments), "--remote", proxy.url, "--json"])
        captured = capsys.readouterr()
        assert exit_code == code, captured
        return json.loads(captured.out)

    return run_command

import pytest

from support.running import refused
from tfp_cas.reconcile.remote.addresses import checked_url


@pytest.mark.parametrize(
    "url", ["http://127.0.0.1:1/mcp", "http://LOCALHOST", "http://[::1]:2/", "https://example.org"]
)
def test_loopback_and_https_are_allowed(url):
    assert checked_url(url) == url


@pytest.mark.parametrize(
    "url",
    [
        "http://example.org/mcp",
        "http://192.0.2.1/mcp",
        "http://localhost.example.org/",
        "http://127.0.0.1.example.org/",
        "http://localhost@example.org/",
        "https://ada:secret@example.org/",
        "127.0.0.1:8750",
        "ftp://localhost/",
        "http://localhost:port/",
        "http://[::1",
        "",
    ],
)
def test_any_other_address_is_refused(url):
    with refused("usage") as caught:
        checked_url(url)
    assert "secret" not in caught.value.message

"""A server behind a TLS proxy with a self-signed certificate."""

import os
import socket
import ssl
import subprocess
from types import SimpleNamespace

import pytest

from support.faulty_proxy import faulty_proxy
from support.machine import program
from support.packages import write
from support.running import run
from support.serving import numbered, serving


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", key, "-out", certificate]
    command = [program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names, *files]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with faulty_proxy(port, context) as proxy, serving(folder / "s", "--public-url", proxy.url, port=port) as server:
        trusting = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        trusting |= {"TFP_CAS_TOKEN": server.client("ada", "author").token, "SSL_CERT_FILE": str(certificate)}
        yield SimpleNamespace(proxy=proxy, context=context, plain_url=f"http://127.0.0.1:{port}/mcp", env=trusting)


@pytest.fixture
def folder(site, tmp_path):
    site.proxy.seen.clear()
    return write(tmp_path / "maths", numbered(3))


def test_a_draft_and_a_diff_go_through_the_proxy(site, folder):
    report = run("draft", folder, "--remote", site.proxy.url, "--shard-problems", 1, "--json", env=site.env).json
    assert (report["counts"]["create"], report["store"], site.proxy.seen["PUT"]) == (3, site.proxy.url, 3)
    # On the server's own machine, the calls are plain and the upload still goes to the public address.
    run("diff", folder, "--remote", site.plain_url, "--exit-code", env=site.env)
    assert site.proxy.seen["PUT"] == 4


def test_a_certificate_that_is_not_trusted_gets_no_token(site, folder):
    untrusting = {name: value for name, value in site.env.items() if name != "SSL_CERT_FILE"}
    misnamed = site.proxy.url.replace("127.0.0.1", "localhost")
    for url, env, cause in ((site.proxy.url, untrusting, "self-signed"), (misnamed, site.env, "mismatch")):
        said = run("draft", folder, "--remote", url, env=env, code=6).err
        assert cause in said and "SSL_CERT_FILE" in said and "Trying again" not in said
    assert not site.proxy.seen


@pytest.mark.parametrize(("name", "value"), [("SSL_CERT_FILE", "missing.pem"), ("HTTPS_PROXY", "ftp://127.0.0.1")])
def test_a_setting_that_cannot_be_used_is_named(site, folder, name, value):
    assert name in run("diff", folder, "--remote", site.proxy.url, env=site.env | {name: value}, code=2).err


def test_a_package_is_never_put_in_the_clear_after_a_secure_call(site, server, ada, folder):
    with faulty_proxy(server.port, site.context) as proxy:
        done = run("diff", folder, "--remote", proxy.url, env=site.env | {"TFP_CAS_TOKEN": ada.token}, code=2)
    assert "--public-url" in done.err and not proxy.seen["PUT"]

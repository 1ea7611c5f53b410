"""The whole flow, through clients that we did not write."""

import json
import shutil
import subprocess
from pathlib import Path

import anyio
import pytest

from support.contests import publish
from support.machine import REPOSITORY, npm_install, program
from support.packages import campaign, problem, write
from support.running import TFP_CAS
from support.serving import numbered, zip_of
from support.signing_in import allow_on_the_pages
from tfp_cas.reconcile import Registry

SDK = "@modelcontextprotocol/sdk@1.32.3"


@pytest.fixture(scope="module")
def node_command(tmp_path_factory):
    """Gives the command that runs one of this folder's scripts beside the SDK."""
    folder, node = tmp_path_factory.mktemp("npm"), program("node", "nodejs")
    npm_install(SDK, folder)
    return lambda name, *arguments: [node, shutil.copy(Path(__file__).with_name(name), folder), *arguments]


@pytest.fixture
def node_script(node_command):
    """Runs such a script, and gives the document that it prints."""

    def run_script(name, *arguments):
        done = subprocess.run(node_command(name, *arguments), capture_output=True, text=True, timeout=300)
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
        return json.loads(done.stdout)

    return run_script


@pytest.fixture
def drive(node_script):
    def run_client(*arguments):
        seen = node_script("sdk_client.mjs", *arguments)
        assert seen["get_problem"]["problem"]["visibility"] == "unlisted"
        assert seen["archive_problem"]["status"] == seen["archive_campaign"]["status"] == "archived"
        assert seen["get_history"]["operations"][0]["command"] == "archive"
        assert seen["get_authoring_toolkit"]["isError"]
        guide = (REPOSITORY / "docs" / "mcp-tools.md").read_text()
        assert [name for name in seen["tools"] if f"`{name}`" not in guide] == []
        return seen

    return run_client


def test_the_typescript_sdk_over_http(drive, ada, tmp_path):
    # Its plan is past 1 MiB, which a server that streams its answers cannot send to every client.
    files = numbered(3) | campaign(problem("long", "A line.\n" * 200_000))
    seen = drive("http", ada.url, ada.token, write(tmp_path, {"maths.zip": zip_of(files)}) / "maths.zip")
    assert seen["put"] == 200
    assert len(seen["validate_authoring_upload"]["plan"]["problems"]) == 4
    assert seen["diff_authoring_upload"]["reconciliation"]["counts"] == seen["publish_authoring_upload"]["counts"]
    assert seen["publish_authoring_upload"]["counts"]["create"] == 4
    assert [name for name in seen["tools"] if name.endswith("_package")] == []


def test_the_typescript_sdk_over_stdio(drive, tmp_path, store):
    seen = drive("stdio", write(tmp_path / "maths", numbered(3)), *TFP_CAS, "serve", "--stdio", "--store", store)
    assert (len(seen["draft_package"]["problems"]), seen["draft_package"]["problems_total"]) == (2, 3)
    assert seen["lint_package"]["plan_hash"] == seen["draft_package"]["plan_hash"]
    assert seen["draft_package"]["counts"]["create"] == seen["publish_authoring_upload"]["counts"]["noop"] == 3


def test_the_typescript_sdk_solves_the_sat_example(node_script, server):
    with Registry(server.store) as registry:
        slug = publish(registry, REPOSITORY / "examples" / "sat").problems[0].slug
    seen = node_script("sdk_solver.mjs", server.url, server.client("solver").token, slug)
    submission = seen["submission"]
    assert (submission["result"], submission["problem_revision_id"]) == ("verified", seen["revision"]["id"])
    assert [(each["rank"], each["user"]) for each in seen["entries"]] == [(1, "solver")]


def test_the_typescript_sdk_signs_in_from_the_url_alone(node_command, server, ada):
    command = node_command("sdk_oauth.mjs", server.url)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:
        sent_to = allow_on_the_pages(server, client.stdout.readline().strip(), "ada")
        before, after = json.loads(client.communicate(sent_to, timeout=60)[0]).values()
    assert (before["user"], before["scope"], after["abilities"]) == ("ada", "read contribute author", ["author"])
    assert after["refresh_token"] != before["refresh_token"]


def test_the_python_sdk_with_the_newest_protocol(ada):
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    async def ask():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {ada.token}"}, trust_env=False) as http,
            Client(streamable_http_client(ada.url, http_client=http)) as client,
        ):
            return await client.call_tool("get_identity", {})

    assert json.loads(anyio.run(ask).content[0].text)["user"] == "ada"

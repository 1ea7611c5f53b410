"""Bad requests get a clear refusal, and the server goes on."""

import json
import socket
import sys
from dataclasses import replace

import pytest

from support.packages import address, problem
from support.running import run
from support.serving import MCP_HEADERS, Client, request, serving, zip_of
from tfp_cas.reconcile import Registry

ARCHIVE = zip_of(problem())


@pytest.fixture(autouse=True)
def still_serving(ada):
    yield
    assert ada.call("get_identity")["user"] == "ada"


def refusal(answer):
    status, body = answer
    return status, json.loads(body)["error"]["message"]


@pytest.mark.parametrize("authorization", [None, "Bearer", "Bearer wrong", "Bearer é", "Basic YWRhOg=="])
@pytest.mark.parametrize("path", ["/mcp", "/mcp/"])
def test_no_tool_answers_without_a_token(server, path, authorization):
    headers = MCP_HEADERS | ({"Authorization": authorization} if authorization else {})
    status, message = refusal(request("POST", server.url.replace("/mcp", path), "{}", headers))
    assert status == 401 and "user token" in message


def test_a_revoked_token_stops_at_once(server):
    client = server.client("bob")
    assert client.post("tools/list")[0] == 200
    with Registry.open(server.store) as registry:
        registry.revoke_token(client.token)
    assert client.post("tools/list")[0] == 401


@pytest.mark.parametrize(
    ("header", "value", "status"), [("Host", "example.org", 421), ("Origin", "https://example.org", 403)]
)
def test_a_foreign_host_or_origin_is_refused_on_every_route(ada, header, value, status):
    put = request("PUT", ada.ticket(ARCHIVE)["upload_url"], ARCHIVE, {header: value})
    for found, message in map(refusal, (ada.post("tools/list", headers={header: value}), put)):
        assert found == status and header in message


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (ARCHIVE[:-1] + b"x", None, 400),
        (ARCHIVE[:-1], None, 400),
        (ARCHIVE + b"x", None, 413),
        ([ARCHIVE, b"x"], None, 413),
        (b"", {"Content-Length": str(1 << 40)}, 413),
    ],
    ids=["wrong hash", "short", "long", "long and chunked", "announced as huge"],
)
def test_a_wrong_body_is_not_kept_and_the_right_one_may_follow(ada, body, headers, status):
    ticket = ada.ticket(ARCHIVE)
    assert request("PUT", ticket["upload_url"], body, headers)[0] == status
    ada.call("validate_authoring_upload", "not_found", upload_id=ticket["upload_id"])
    assert request("PUT", ticket["upload_url"], ARCHIVE)[0] == 200
    assert ada.call("validate_authoring_upload", upload_id=ticket["upload_id"])["valid"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("user=ada", "user=bob"),
        ("size_bytes=", "size_bytes=1"),
        ("expires=", "expires=9"),
        ("aup_", "aup_0"),
        ("&signature=", "&signature=%C3%A9"),
        ("&signature=", "&other="),
        ("?", "?more=1&"),
    ],
)
def test_an_altered_url_is_refused(ada, old, new):
    status, message = refusal(request("PUT", ada.ticket(ARCHIVE)["upload_url"].replace(old, new), ARCHIVE))
    assert status == 403 and "altered" in message


def test_an_expired_url_is_refused(tmp_path):
    hurried = "import tfp_cas.server.signing as signing; signing.LIFETIME_SECONDS = -1; import tfp_cas.cli.__main__"
    with serving(tmp_path / "store", program=[sys.executable, "-c", hurried]) as server:
        status, message = refusal(request("PUT", server.client("ada").ticket(ARCHIVE)["upload_url"], ARCHIVE))
    assert status == 403 and "expired" in message


def test_sizes_past_the_limits_are_refused_before_any_body(ada):
    ada.call("request_authoring_upload", "invalid_package", size_bytes=(64 << 20) + 1, content_hash=address(b""))
    assert ada.post("tools/list", headers={"Content-Length": str(5 << 20)})[0] == 413


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("get_problem", {}, "slug"),
        ("get_problem", {"slug": 1}, "Expected `str`"),
        ("get_problem", {"slug": "a", "path": "."}, "path"),
        ("request_authoring_upload", {"size_bytes": "1", "content_hash": address(b"")}, "size_bytes"),
        ("request_authoring_upload", {"size_bytes": 1, "content_hash": address(b"") + "\n"}, "content_hash"),
        ("set_work_visibility", {"slug": "a", "visibility": "public"}, "public"),
        ("publish_authoring_upload", {"upload_id": "a", "plan_hash": "b", "cursor": {"name": "c"}}, "expected"),
    ],
)
def test_malformed_arguments_are_named(ada, tool, arguments, said):
    assert said in ada.call(tool, "usage", **arguments)["error"]["message"]


def test_a_trailing_slash_is_answered_and_not_redirected(ada):
    assert replace(ada, url=f"{ada.url}/").call("get_identity")["user"] == "ada"


@pytest.mark.parametrize(
    ("tool", "said"), [("get_problems", "Did you mean 'get_problem'?"), ("lint_package", "no tool")]
)
def test_an_unknown_tool_is_a_protocol_error(ada, tool, said):
    error = json.loads(ada.post("tools/call", {"name": tool, "arguments": {}})[1])["error"]
    assert error["code"] == -32602 and said in error["message"]


@pytest.mark.parametrize("text", ["", "\0", "é" * 999, "a@b", "' OR 1=1 --"])
def test_odd_text_in_any_argument_is_no_fault_of_the_servers(ada, text):
    for tool in json.loads(ada.post("tools/list")[1])["result"]["tools"]:
        fields = tool["inputSchema"]["properties"]
        arguments = {name: [text] if field.get("type") == "array" else text for name, field in fields.items()}
        for chosen in (arguments, {name: arguments[name] for name in tool["inputSchema"].get("required", ())}):
            assert b"inside the server" not in ada.post("tools/call", {"name": tool["name"], "arguments": chosen})[1]


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff", b"[" * 100_000])
def test_a_body_that_is_not_a_message(ada, body):
    assert request("POST", ada.url, body, MCP_HEADERS | {"Authorization": f"Bearer {ada.token}"})[0] == 400


def test_bytes_that_are_no_zip_are_an_invalid_upload(ada):
    ticket = ada.ticket(b"not a zip")
    request("PUT", ticket["upload_url"], b"not a zip")
    report = ada.call("validate_authoring_upload", upload_id=ticket["upload_id"])
    assert not report["valid"] and "ZIP" in report["errors"][0]["message"]
    ada.call("publish_authoring_upload", "invalid_package", upload_id=ticket["upload_id"], plan_hash="x")


def test_a_port_in_use_makes_no_store(server, store):
    assert "another --port" in run("serve", "--port", server.port, code=6).err
    assert not store.exists()


def test_a_public_url_is_the_one_that_is_signed_and_allowed(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with serving(tmp_path / "store", "--public-url", "https://tfp.example.org/", port=port) as behind:
        client = Client(f"http://127.0.0.1:{port}/mcp", behind.client("ada").token)
        assert behind.url == "https://tfp.example.org/mcp"
        assert client.ticket(ARCHIVE)["upload_url"].startswith("https://tfp.example.org/uploads/aup_")
        assert client.post("tools/list", headers={"Host": "tfp.example.org"})[0] == 200

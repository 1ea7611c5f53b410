"""`serve --stdio < requests`."""

import json

from support.packages import write
from support.running import run
from support.serving import numbered

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def message(method, request_id=None, **params):
    named = {} if request_id is None else {"id": request_id}
    return json.dumps({"jsonrpc": "2.0", **named, "method": method, "params": params})


def call(request_id, tool, **arguments):
    return message("tools/call", request_id, name=tool, arguments=arguments)


def answers_to(store, *lines):
    lines = (message("initialize", 0, **HELLO), message("notifications/initialized"), *lines)
    written = run("serve", "--stdio", "--store", store, input="\r\n".join(lines).encode()).out
    return {(answer := json.loads(line))["id"]: answer for line in written.splitlines()}


def document(answer):
    return json.loads(answer["result"]["content"][0]["text"])


def test_every_request_is_answered_and_tools_run_in_order(store, tmp_path):
    folder = write(tmp_path / "maths", numbered(30))
    answers = answers_to(
        store,
        call(1, "draft_package", path=str(folder)),
        call("two", "list_problems"),
        "",
        call(3, "no_such_tool"),
        message("no/such/method", 4),
        '{"jsonrpc": "2.0", "id": 5, "method": 7}',
        "{not json",
        message("ping", 6),
    )
    assert document(answers[1])["counts"]["create"] == len(document(answers["two"])["problems"]) == 30
    assert [answers[name]["error"]["code"] for name in (3, 4, 5, None)] == [-32602, -32601, -32600, -32700]
    assert answers[6]["result"] == {}


def test_a_selection_is_published_under_its_diff_id(store, registry, tmp_path):
    folder = write(tmp_path / "maths", numbered(3))
    chosen = {"path": str(folder), "select": ["*1"]}
    read = registry.diff(folder, select=["*1"]).diff_id
    answers = answers_to(
        store,
        call(1, "diff_package", **chosen),
        call(2, "draft_package", path=str(folder), expect=read),
        call(3, "draft_package", **chosen, expect=read),
    )
    assert (document(answers[1])["diff_id"], document(answers[2])["error"]["code"]) == (read, "stale_plan_hash")
    assert [each["slug"] for each in document(answers[3])["problems"]] == ["maths-0001"]


def test_a_cancelled_call_is_not_waited_for(store, tmp_path):
    folder = write(tmp_path / "maths", numbered(30))
    answers = answers_to(
        store,
        call(1, "lint_package", path=str(folder)),
        call(2, "list_problems"),
        message("notifications/cancelled", requestId=2),
        call(3, "get_identity"),
    )
    assert document(answers[1])["ok"] and document(answers[3])["user"] == "local"

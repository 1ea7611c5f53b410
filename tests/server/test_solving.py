"""Solving over HTTP: files travel by signed URL, and scripts wait for the runner."""

import time

from support.contests import publish, quiz, race
from support.packages import address, link, problem, reviewed, sealed_problem
from support.serving import request, serving
from tfp_cas.reconcile import Registry


def published(server, files):
    with Registry(server.store) as registry:
        return publish(registry, files).problems[0].problem_revision_id


def as_text(text):
    return [{"role": "document", "filename": "answer.json", "text": text}]


def test_an_artifact_is_only_ever_bytes_that_its_sender_sent(server):
    published(server, quiz("uploads"))
    bo, cy = server.client("bo"), server.client("cy")
    bo.call("create_submission", slug="uploads", artifacts=as_text("1"))
    ticket = cy.call("request_artifact_upload", filename="mine.json", size_bytes=1, content_hash=address("1"))
    given = {"slug": "uploads", "artifacts": [{"role": "document", "artifact_id": ticket["artifact_id"]}]}
    assert request("PUT", ticket["upload_url"], b"2")[0] == 400
    cy.call("create_submission", "not_found", **given)
    assert [request("PUT", ticket["upload_url"], b"1")[0] for _ in "12"] == [200, 200]
    bo.call("create_submission", "not_found", **given)
    submission = cy.call("create_submission", **given)["submission"]
    assert (submission["result"], request("GET", submission["artifacts"][0]["url"])) == ("verified", (200, b"1"))
    assert request("GET", submission["artifacts"][0]["url"].replace("user=cy", "user=bo"))[0] == 403
    cy.call("request_artifact_upload", "invalid_package", filename="../a.json", size_bytes=1, content_hash=address("1"))


def test_over_http_no_path_is_read_or_written(server, tmp_path):
    published(server, quiz("paths"))
    (tmp_path / "a.json").write_text("1")
    bo = server.client("bo")
    bo.call(
        "create_submission", "usage", slug="paths", artifacts=[{"role": "document", "path": str(tmp_path / "a.json")}]
    )
    bo.call("start_attempt", "usage", slug="paths", folder=str(tmp_path / "desk"))


def test_the_reference_route(server):
    sealed = published(server, sealed_problem(files={"reference/source.txt": "Open.\n"}))
    linked = published(server, problem("linked", files=reviewed() | {"reference/source.link.json": link()}))
    bo, owner = server.client("bo"), server.client("local")

    def get(client, revision, key):
        url = server.url.replace("/mcp", f"/api/problem-revisions/{revision}/reference/{key}")
        return request("GET", url, headers={"Authorization": f"Bearer {client.token}"} if client else None)

    assert get(bo, sealed, "source") == get(bo, sealed, "source?slug=exam") == (200, b"Open.\n")
    assert [get(each, sealed, "labels?include_sealed=true")[0] for each in (None, bo, owner)] == [401, 403, 200]
    assert [get(owner, sealed, "labels")[0], get(bo, sealed, "other")[0], get(bo, linked, "source")[0]] == [
        403,
        404,
        302,
    ]
    resources = bo.call("start_attempt", slug="exam")["reference_resources"]
    assert (resources[0]["url"], request("GET", resources[1]["url"])) == (None, (200, b"Open.\n"))
    files = bo.call("start_attempt", slug="linked")["mechanism_files"]
    assert [address(request("GET", each["url"])[1]) for each in files] == [each["content_hash"] for each in files]
    owner.call("set_work_visibility", slug="exam", visibility="private")
    assert (get(bo, sealed, "source")[0], request("GET", resources[1]["url"])[0]) == (404, 404)


def test_a_script_waits_for_a_server_that_runs_checkers(server, sandbox):
    published(server, race())
    bo = server.client("bo")
    submission = bo.call("create_submission", slug="race", artifacts=as_text("4"))["submission"]
    assert submission["status"] == "queued"
    with serving(server.store, "--run-checkers"):
        deadline = time.monotonic() + 60
        while bo.call("get_submission", submission_id=submission["id"])["submission"]["status"] != "done":
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert bo.call("get_leaderboard", slug="race")["entries"][0]["score"] == 4

"""Every method through a connection, against the same method on the store itself."""

import inspect
import io
import json
from pathlib import Path

import msgspec
import pytest

from support.packages import SECRET, address, campaign, contract, problem, sealed_problem, skill, write
from support.running import refused
from support.serving import request
from tfp_cas.cli import main
from tfp_cas.reconcile import CursorMove, Registry
from tfp_cas.reconcile.remote import frames
from tfp_cas.reconcile.remote.methods import OFFERED, STORELESS, Method

CHECKED = contract(submission_requirements={"required_artifacts": [{"role": "answer"}]})


@pytest.fixture
def team(ada):
    with Registry.connect(ada.url) as connected:
        yield connected


@pytest.fixture
def local(server, ada):
    with Registry(server.store, user="ada") as opened:
        yield opened


def plain(report):
    return msgspec.to_builtins(report) | {"store": None}


def post(client, method, arguments):
    body = frames.frame(frames.VALUE, json.dumps(arguments).encode()) + frames.frame(frames.END)
    url = client.url.replace("/mcp", f"/remote/{method}")
    return request("POST", url, body, {"Authorization": f"Bearer {client.token}"})


@pytest.mark.parametrize("name", sorted(OFFERED | STORELESS))
def test_a_listed_method_exists_and_its_types_can_cross_the_wire(name):
    method = Method(getattr(Registry, name))
    if name in OFFERED:
        msgspec.json.Decoder(method.arguments_type())
        assert method.result_type is not inspect.Signature.empty


def test_reads_give_what_the_store_gives(team, local, ada):
    team.draft(campaign(problem("read-1", files=skill()), problem("read-2"), slug="reading"))
    team.draft(campaign(problem("read-1", "Changed.\n", files=skill()), slug="reading"))
    last = local.log().operations[0].id
    for name, arguments, options in [
        ("show", ["read-1@1"], {}),
        ("show", ["read-1"], {"at": last}),
        ("ls", [], {"campaign": "reading", "limit": 1}),
        ("log", ["read-1"], {}),
        ("log", [], {"operation": last}),
        ("blame", ["read-1"], {}),
        ("search", ["CHANGED"], {}),
        ("status", [], {}),
        ("where_used", [address("Changed.\n")], {}),
        ("diff_revisions", ["read-1@1", "read-1@2"], {"only": {"revise"}}),
        ("revert", ["read-1@1"], {"dry_run": True}),
        ("leaderboard", ["read-1"], {}),
        ("uploads", [], {}),
        ("proposals", [], {}),
    ]:
        report = getattr(team, name)(*arguments, **options)
        assert report.store == ada.url
        assert plain(report) == plain(getattr(local, name)(*arguments, **options)), name
    assert list(team.iter_problems()) == list(local.iter_problems())
    assert team.cat(address("Changed.\n")) == b"Changed.\n"
    assert team.diff(campaign(problem("read-1"), slug="reading"), absent=True).absent == ["read-2"]
    with refused("not_found"):
        team.iter_problems(campaign="none")


def test_files_go_from_and_to_the_client(team, local, tmp_path):
    saved = team.upload(write(tmp_path / "task", problem("files", files=CHECKED | {"notes.txt": "Not published."})))
    team.apply(saved.upload_id, saved.plan_hash)
    assert team.export("out", problem="files").dir == "out"
    assert local.diff("out").reconciliation.counts["noop"] == 1
    with refused("usage"):
        team.export("out", problem="files")

    assert team.attempt("files", "handout").folder == "handout"
    assert Path("handout/statement.md").read_text() == "Solve files.\n"
    Path("answer.txt").write_text("42")
    assert team.verify("files", {"answer": "answer.txt"}).result == "pending"
    submission = team.submit("files", {"answer": "answer.txt"}).submission
    with team.open_artifact(submission.id, "answer") as stream:
        assert stream.read() == b"42"
    assert team.propose(problem("proposed")).proposal.status == "prepared"


def test_an_empty_page_moves_a_cursor(team):
    assert team.draft({}, cursor=CursorMove("pages", None, 2**70)).counts["create"] == 0
    assert team.cursor("pages") == 2**70
    with refused("stale_cursor"):
        team.draft({}, cursor=CursorMove("pages", None, 3))


def test_a_server_keeps_to_its_list_and_reads_no_path(server, team, ada, tmp_path):
    folder = write(tmp_path / "task", problem("on-the-servers-disk"))
    for name in ("gc", "fork", "issue_token", "lint", "clone", "_run"):
        assert post(ada, name, {})[0] == 400
    for name, arguments in [
        ("upload", {"files": str(folder)}),
        ("draft", {"files": {"problem.json": ""}}),
        ("export", {"folder": str(tmp_path / "out")}),
        ("submit", {"slug": "files", "artifacts": {"answer": str(folder / "statement.md")}}),
        ("verify", {"files": str(folder), "artifacts": {}}),
        ("status", {"now": "2099-01-01", "user": "local"}),
    ]:
        kind, payload = next(frames.read_frames(io.BytesIO(post(ada, name, arguments)[1])))
        assert kind == frames.ERROR and json.loads(payload)["error"]["code"] in ("usage", "not_found"), name
    with refused("usage"):
        team.gc()


def test_a_token_gives_only_its_users_rights(server, team):
    team.draft(sealed_problem("rights"))
    with Registry.connect(server.url, token=server.client("eve").token) as eve:
        for code, deed in [
            ("not_found", lambda: eve.show("rights")),
            ("forbidden", lambda: eve.cat(address(SECRET), include_sealed=True)),
            ("not_found", lambda: eve.open_needed("problem", "rights", address(SECRET), include_sealed=True)),
            ("forbidden", lambda: eve.grant("eve", "admin")),
            ("forbidden", lambda: eve.set_quota("eve", "unlimited")),
        ]:
            with refused(code):
                deed()


def test_an_upload_counts_against_the_quota(server):
    token = server.client("small").token
    with Registry(server.store) as operator:
        operator.set_quota("small", 1000)
    with Registry.connect(server.url, token=token) as small:
        assert small.identity().user == "small"
        for send in (small.upload, small.propose):
            with refused("quota_exceeded"):
                send(problem("too-long", "Long. " * 1000))


def test_a_variable_never_sends_a_change_past_a_local_store(ada, store, monkeypatch, capsys):
    def run(*arguments, code=0):
        assert main.run([*arguments, "--json"]) == code
        return json.loads(capsys.readouterr().out)

    write(Path("task"), problem("which-store"))
    run("draft", "task")
    monkeypatch.setenv("TFP_CAS_REMOTE", ada.url)
    assert run("ls")["store"] == ada.url
    assert run("lint", "task")["store"] is None
    for command in (
        ["draft", "task"],
        ["archive", "which-store"],
        ["gc"],
        ["browse", "--no-open"],
        ["ls", "--store", "x", "--remote", ada.url],
    ):
        assert run(*command, code=2)["error"]["code"] == "usage"
    assert run("draft", "task", "--store", str(store))["counts"]["noop"] == 1
    assert run("draft", "task", "--remote", ada.url)["counts"]["create"] == 1
    monkeypatch.setenv("TFP_CAS_STORE", str(store))
    assert run("ls", code=2)["error"]["code"] == "usage"

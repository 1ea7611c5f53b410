"""The same contest twice, with opposite hidden results. All that a solver can see must be the same."""

import json
import re
import shutil
import time
from types import SimpleNamespace

import httpx2
import pytest

from support.checking import JSON_SCHEMA
from support.contests import CUTOFF, FINAL_ONLY, RELEASE, START, answer, by_person, publish, quiz, race, wanting
from support.machine import REPOSITORY
from support.packages import address, stage, write
from support.raw_store import real_clock_moved
from support.serving import serving
from tfp_cas.cli import main
from tfp_cas.reconcile import Registry

HIDDEN = {"score_release": FINAL_ONLY}
AGAIN = stage("again", "sandbox", implementation=JSON_SCHEMA, reference_keys=["document_schema"])
BY_LABEL = """
    right = json.loads(pathlib.Path('/input/reference/labels/labels.json').read_text())['const']
    finish(score=0.5, right=right) if right == 1 else sys.exit('The answer was ' + str(right))
"""
CONTESTS = {
    "a later checker": lambda right: quiz(right=right, policy=HIDDEN, after=[AGAIN]),
    "a later review": lambda right: quiz(right=right, policy=HIDDEN | {"entries": "independent"}, after=[by_person()]),
    "a score or a crash": lambda right: (
        race(body=BY_LABEL, policy=HIDDEN, slug="quiz") | {"reference/labels.json": json.dumps(wanting(right)).encode()}
    ),
}


def without_ids(text, folder):
    """Ids and hashes differ with the sealed file, so each becomes the order in which it first appears."""
    seen = {}
    # A signed URL depends on the port, and on the second in which it was made.
    text = re.sub(r"expires=\d+|signature=\w+|127\.0\.0\.1:\d+", "", text.replace(str(folder), ""))
    return re.sub("[0-9a-f]{12,}", lambda found: f"<{seen.setdefault(found[0], len(seen))}>", text).split("\n")


def on_the_command_line(folder, capsys):
    def run(user, *arguments, now=START, store="store"):
        where = [] if arguments[0] == "clone" else ["--store", str(folder / store)]
        code = main.run([*map(str, arguments), *where, "--as", user, "--now", now])
        printed = capsys.readouterr()
        if user != "local":
            seen.append(f"{arguments[0]} {code} {printed.out} {printed.err}")
        return printed.out

    seen, files = [], ["--artifact", f"document={write(folder, {'a.json': '1'}) / 'a.json'}"]
    first, second = (json.loads(run("ada", "submit", "quiz", *files, "--json"))["submission"]["id"] for _ in "12")
    run("ada", "submit", "quiz", *files)
    run("local", "rejudge", "quiz")
    run("rae", "review", first, "--result", "verified", "--reason", "Fine.")
    run("ada", "nominate", first)
    run("ada", "withdraw", second)
    for number, (user, now, *json_option) in enumerate(
        [("ada", START), ("ada", CUTOFF, "--json"), ("rae", CUTOFF, "--json")]
    ):
        for command in (
            ["attempt", "quiz", folder / f"attempt-{number}"],
            ["submissions", "quiz"],
            ["submissions"],
            ["leaderboard", "quiz"],
            ["rejudge", "quiz", "--dry-run"],
            ["verify", "quiz", *files],
            ["show", "quiz"],
            ["log"],
            ["log", "quiz"],
            ["status"],
            ["ls"],
            ["export", folder / f"export-{number}", "--since", 0],
            ["cat", address("1")],
            ["where-used", address("1")],
            ["fsck"],
        ):
            run(user, *command, *json_option, now=now)
    run("ada", "clone", folder / "store", folder / "clone")
    for command in (["submissions", "quiz"], ["leaderboard", "quiz"], ["log"], ["status"], ["fsck"]):
        run("ada", *command, "--json", now=RELEASE, store="clone")
    run("ada", "blame", "quiz")
    run("ada", "search", "quiz")
    run("ada", "leaderboard", "quiz", "--csv")
    for operation in json.loads(run("ada", "log", "--json"))["operations"]:
        run("ada", "log", "--operation", operation["id"], "--json")
    return seen, first


def on_the_pages(server, user, name):
    with Registry(server.store) as registry, httpx2.Client(trust_env=False, base_url=server.base) as browser:
        form = browser.get(registry.invite(user, url=server.base).url)
        browser.post(form.url, data=dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form.text)))
        paths = [f"/problems/quiz{each}" for each in ("", "/submissions", "/leaderboard", "/history", "/blame")]
        pages = [browser.get(each) for each in (*paths, "/", "/inbox", "/activity", f"/submissions/{name}")]
    assert [each.status_code for each in pages[:-1]] == [200] * 8
    # Each sign-in has its own secret for forms.
    return [f"{each.status_code} {re.sub(r'value=.[A-Za-z0-9_-]{30,}', '', each.text)}" for each in pages]


def with_remote(server, user):
    with Registry.connect(server.base, token=server.client(user).token) as remote:
        reports = remote.submissions("quiz"), remote.leaderboard("quiz"), remote.log(), remote.status()
        return list(map(repr, reports))


def on_a_server(folder, name):
    # The server's clock is past the release, which must not bring it forward.
    with serving(folder / "store", "--now", RELEASE) as server:
        others = [*on_the_pages(server, "ada", name), *on_the_pages(server, "rae", name), *with_remote(server, "ada")]
        return (
            others
            + [
                json.dumps(client.call(tool, **arguments))
                for client in (server.client("ada"), server.client("rae"))
                for tool, arguments in (
                    ("start_attempt", {"slug": "quiz"}),
                    ("list_submissions", {"slug": "quiz"}),
                    ("list_submissions", {}),
                    ("get_leaderboard", {"slug": "quiz"}),
                    ("get_history", {}),
                )
            ]
            + [json.dumps(server.client("ada").call("get_submission", submission_id=name))]
        )


@pytest.mark.parametrize("contest", CONTESTS)
def test_opposite_hidden_results_look_the_same(contest, tmp_path, capsys, sandbox):
    views, truths = [], []
    for right in (1, 2):
        folder = tmp_path / f"world-{right}"
        with Registry.open(folder / "store", now=START) as owner:
            publish(owner, CONTESTS[contest](right))
            owner.grant("rae", "reviewer")
            seen, name = on_the_command_line(folder, capsys)
            seen += on_a_server(folder, name) if contest == "a later review" else []
            truths.append(owner.submission(name).submission.stages)
        with Registry(folder / "store", user="ada", now=RELEASE) as after_release:
            assert after_release.submission(name).submission.stages == truths[-1]
        views.append(without_ids("\n".join(seen), folder))
    assert truths[0][0].result == "verified" != truths[1][0].result
    assert views[0] == views[1]
    assert all(each.evidence is each.detail is None for stages in truths for each in stages)


def served(store, user, *abilities):
    return Registry(store, user=user, now=START, token_abilities=abilities)


@pytest.fixture
def waits(monkeypatch, registry):
    """In place of each turn's wait: its seconds, and how many operations the store had by then."""
    seen = []
    clock = SimpleNamespace(monotonic=time.monotonic, sleep=lambda it: seen.append((it, registry.status().operations)))
    monkeypatch.setattr("tfp_cas.reconcile.solve.withheld_stages.time", clock)
    return seen


def test_a_withheld_stage_holds_up_no_other_and_is_recorded_only_at_its_time_limit(registry, store, waits):
    publish(registry, quiz(policy=HIDDEN))
    with served(store, "ada") as ada, Registry(store) as runner:
        runner.prepare_to_serve()
        name = ada.submit("quiz", answer(1)).submission.id
        before, started = registry.status().operations, time.monotonic()
        assert runner.run_queued_submissions().submission_ids == []
        assert runner.run_withheld_stages().submission_ids == [name]
    [(seconds, operations)] = waits
    # The builtin's 10 s and 3 s to start, less what the run took. Before the wait, only its lease was written.
    assert 13 - (time.monotonic() - started) <= seconds < 13
    assert (operations, registry.status().operations) == (before + 1, before + 2)


def test_a_managers_decision_does_not_start_a_solvers_withheld_stage(registry, store):
    publish(registry, quiz(policy=HIDDEN, before=[by_person("lab", "external")]))
    with served(store, "ada") as ada, served(store, "local", "author") as owner:
        name = ada.submit("quiz", answer(1)).submission.id
        assert owner.review(name, "verified", "It works.").submission.status == "queued"


def test_after_the_release_a_server_judges_at_full_speed(registry, store, waits):
    publish(registry, quiz(policy=HIDDEN))
    with served(store, "ada") as ada, Registry(store) as runner:
        runner.prepare_to_serve()
        name = ada.submit("quiz", answer(1)).submission.id
        with real_clock_moved(days=365 * 70):
            assert runner.run_withheld_stages().submission_ids == waits == []
            assert runner.run_queued_submissions().submission_ids == [name]


def test_a_server_lets_no_solver_wait_for_a_protected_checker(registry, store, waits):
    publish(registry, quiz(policy=HIDDEN))
    with served(store, "ada") as ada, Registry(store) as runner:
        runner.prepare_to_serve()
        first = ada.submit("quiz", answer(1)).submission
        assert (first.status, first.result, first.stages[0].result) == ("done", None, "withheld")
        assert registry.submission(first.id).submission.status == "queued"
        assert runner.run_withheld_stages(authors_code=False).submission_ids == [first.id]
        assert registry.submission(first.id).submission.result == "verified"
        assert ada.submission(first.id).submission == first


def test_a_server_records_the_open_stages_before_it_runs_the_protected_ones(registry, store, sandbox, waits):
    files = shutil.copytree(REPOSITORY / "examples/sealed-benchmark", store.parent / "kettles")
    problem = json.loads((files / "problem.json").read_text())
    problem["sealing"]["score_release"] = {"mode": "final_only", "release_at": "2098-12-15T00:00:00Z"}
    (files / "problem.json").write_text(json.dumps(problem))
    slug = publish(registry, files).problems[0].slug
    with served(store, "ada") as ada, Registry(store) as runner:
        runner.prepare_to_serve()
        runner.run_pending_checkers()
        name = ada.submit(slug, {"predictions": files / "answers/right.csv"}).submission.id
        runner.run_queued_submissions()
        seen = ada.submission(name).submission
        assert (seen.status, [each.result for each in seen.stages]) == ("done", ["verified", "withheld"])
        assert registry.submission(name).submission.status == "queued"
        runner.run_withheld_stages()
        assert (registry.submission(name).submission.score, ada.submission(name).submission) == (0.875, seen)

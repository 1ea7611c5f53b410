"""The same contest twice, with opposite hidden results. All that a solver can see must be the same."""

import json
import re

import pytest

from support.checking import JSON_SCHEMA
from support.contests import CUTOFF, FINAL_ONLY, RELEASE, START, by_person, publish, quiz, race, wanting
from support.packages import address, stage, write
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
    def run(user, *arguments, now=START):
        code = main.run([*map(str, arguments), "--store", str(folder / "store"), "--as", user, "--now", now])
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
    run("ada", "leaderboard", "quiz", "--csv")
    for operation in json.loads(run("ada", "log", "--json"))["operations"]:
        run("ada", "log", "--operation", operation["id"], "--json")
    return seen, first


def over_mcp(folder, name):
    # The server's clock is past the release, which must not bring it forward.
    with serving(folder / "store", "--now", RELEASE) as server:
        return [
            json.dumps(client.call(tool, **arguments))
            for client in (server.client("ada"), server.client("rae"))
            for tool, arguments in (
                ("start_attempt", {"slug": "quiz"}),
                ("list_submissions", {"slug": "quiz"}),
                ("list_submissions", {}),
                ("get_leaderboard", {"slug": "quiz"}),
                ("get_history", {}),
            )
        ] + [json.dumps(server.client("ada").call("get_submission", submission_id=name))]


@pytest.mark.parametrize("contest", CONTESTS)
def test_opposite_hidden_results_look_the_same(contest, tmp_path, capsys, sandbox):
    views, truths = [], []
    for right in (1, 2):
        folder = tmp_path / f"world-{right}"
        with Registry.open(folder / "store", now=START) as owner:
            publish(owner, CONTESTS[contest](right))
            owner.grant("rae", "reviewer")
            seen, name = on_the_command_line(folder, capsys)
            seen += over_mcp(folder, name) if contest == "a later review" else []
            truths.append(owner.submission(name).submission.stages)
        with Registry(folder / "store", user="ada", now=RELEASE) as after_release:
            assert after_release.submission(name).submission.stages == truths[-1]
        views.append(without_ids("\n".join(seen), folder))
    assert truths[0][0].result == "verified" != truths[1][0].result
    assert views[0] == views[1]
    assert all(each.evidence is each.detail is None for stages in truths for each in stages)

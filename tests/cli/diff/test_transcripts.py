"""What `diff` and `log` print for each kind of change."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from html import unescape
from textwrap import dedent

import pytest

from support.machine import REPOSITORY, shared
from support.packages import campaign, contract, problem, reviewed, sealed_problem, skill, stage, write
from support.running import run


@pytest.fixture
def notices(registry, tmp_path):
    folder = shutil.copytree(REPOSITORY / "examples/review-campaign", tmp_path / "notices")
    registry.draft(folder)
    return folder


def edit(file, old, new):
    assert old.encode() in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


def transcript(*arguments, **options):
    """The output, without what differs from one run or one edit to the next."""
    text = re.sub(r"(?m)^(Store: |.* dif_).*\n| Store: .*", "", run(*arguments, **options).out)
    return re.sub(r"(skv_|rpt_|vct_|vim_|prv_|sha256:)[0-9a-f]+", r"\1…", text)


def test_nothing_changed(notices):
    assert (
        transcript("diff", notices, "--exit-code") == "0 create, 0 revise, 0 update, 3 noop, 0 conflict. No changes.\n"
    )


def test_a_root_skill_a_reference_and_a_title(notices):
    edit(notices / "skills/translate/SKILL.md", "Prefer short", "Prefer plain")
    edit(notices / "problems/notice-ferry/reference/source.txt", "\n", "\r\n")
    edit(notices / "problems/notice-ferry/problem.json", "a ferry", "the ferry")
    assert transcript("diff", notices, "--exit-code", code=3) == dedent("""\
        ~ skills/translate/SKILL.md changed -> Skill -> protocol -> Contract -> revises 3 Problems
            7   Leave the names of places untranslated.
            8 - Prefer short sentences.
            8 + Prefer plain sentences.
                       ^^^^^

        ~ problems/notice-ferry/reference/source.txt changed -> revises 1 Problem
            not visible: line ends: LF -> CRLF

        ~ problems/notice-ferry/problem.json changed -> updates 1 Problem
            - /title: "Translate a ferry notice"
            + /title: "Translate the ferry notice"
                                 ^^^

        ~ revise   notice-ferry @1 -> @2    forced by skills, verifier_contract, reference_inputs; also updates title
        ~ revise   notice-library @1 -> @2  forced by skills, verifier_contract
        ~ revise   notice-market @1 -> @2   forced by skills, verifier_contract
        + new      Skill skv_… from skills/translate
        + new      protocol rpt_… from review-protocol.json
        + new      Contract vct_… from verifier-contract.json

        0 create, 3 revise, 0 update, 0 noop, 0 conflict
        Anyone may read a new Skill, protocol, Contract or checker, even if its Problems are private.
        """)


def test_a_create_an_update_and_a_conflict(registry, tmp_path):
    registry.draft(campaign(problem("kept"), problem("shelved")))
    registry.archive("shelved")
    write(tmp_path / "m", campaign(problem("new"), problem("kept", priority_weight=1), problem("shelved", "Other.\n")))
    assert transcript("diff", "m", "--exit-code", code=4) == dedent("""\
        ~ problems/kept/problem.json changed -> updates 1 Problem
            - /priority_weight: 0.5
            + /priority_weight: 1.0
                                ^^^

        + create   new
        ~ update   kept  priority_weight
        ! conflict shelved  it is archived [archived]
                   Run `tfp-cas restore shelved` first, or use a new slug.

        1 create, 0 revise, 1 update, 0 noop, 1 conflict
        """)
    narrowed = run("diff", "m", "--only", "create", "--json", code=4).json["reconciliation"]
    assert [each["slug"] for each in narrowed["problems"]] == ["new"] and narrowed["counts"]["conflict"] == 1


def test_binary_and_sealed_files(registry, tmp_path):
    registry.draft(sealed_problem(files={"reference/source.pdf": b"\0"}))
    write(tmp_path / "exam", sealed_problem(labels=b"new labels", files={"reference/source.pdf": b"\0\1"}))
    assert transcript("diff", "exam").startswith(
        dedent("""\
        ~ reference/labels.csv changed -> revises 1 Problem
            sealed, so not shown
            - sha256:…, 33 bytes
            + sha256:…, 44 bytes

        ~ reference/source.pdf changed -> revises 1 Problem
            binary, or not UTF-8
            - sha256:…, 1 byte
            + sha256:…, 2 bytes
        """)
    )


def test_a_new_checker_or_a_campaign_edit_alone_is_a_change(registry, tmp_path):
    terms = contract(stage("run", "sandbox", implementation="./checker.py"))
    registry.draft(campaign(problem(), files=terms | {"checker.py": "pass\n"}))
    write(tmp_path / "m", campaign(problem(), files=terms | {"checker.py": "pass  # mended\n"}))
    assert "1 noop, 0 conflict; 1 checker replaced" in transcript("diff", "m", "--exit-code", code=3)
    write(tmp_path / "m", campaign(files={"checker.py": "pass\n"}, title="Algebra"))
    text = transcript("diff", "m", "--exit-code", code=3)
    assert "~ campaign.json changed -> updates the Campaign" in text and '+ /title: "Algebra"' in text


@pytest.mark.parametrize("arguments", ["new", "new --problem b", "old new", "new --markdown", "new --only create"])
def test_a_changed_checker_shows_its_lines_and_how_many_it_would_judge(registry, tmp_path, arguments):
    def package(script, seconds):
        terms = contract(stage("run", "sandbox", implementation="./checker.py", limits={"timeout_seconds": seconds}))
        return campaign(problem("a"), problem("b"), files=terms | {"checker.py": script})

    registry.draft(write(tmp_path / "old", package("score = 0\n", 5)))
    write(tmp_path / "new", package("score = 1\n", 9))
    text = run("diff", *arguments.split(), "--html", "diff.html").out
    for words in ("score = 0", "score = 1", "/limits/timeout_seconds: 9", "stage run -> would judge 2 Problems"):
        assert words in text
    assert "No changes" not in text
    assert "a new checker judges 2 Problems" in (tmp_path / "diff.html").read_text()


def test_every_format_gives_the_diff_id_and_what_a_seal_commits(registry, tmp_path):
    report = registry.diff(write(tmp_path / "exam", sealed_problem()))
    [evaluation] = report.reconciliation.new_evaluations
    texts = run("diff", "exam", "--html", "diff.html").out, run("diff", "exam", "--markdown").out
    for text in (*texts, unescape((tmp_path / "diff.html").read_text())):
        assert report.diff_id in text and evaluation.commitment in text


def test_the_printed_command_publishes_what_was_shown_or_nothing(user, tmp_path):
    user("ada", "author")
    write(tmp_path / "my work", campaign(problem("a"), problem("b")))
    text = run("diff", "my work", "--select", "a*", "--as", "ada").out
    arguments = shlex.split(re.search("To publish exactly this: tfp-cas (.*)", text)[1])
    write(tmp_path / "my work", campaign(problem("a", "Unread.\n")))
    assert run(*arguments, "--json", code=5).json["error"]["code"] == "stale_plan_hash"
    write(tmp_path / "my work", campaign(problem("a")))
    assert [each["slug"] for each in run(*arguments, "--json").json["problems"]] == ["a"]
    assert run("log", "a", "--json", "--as", "ada").json["revisions"][0]["created_by"] == "ada"


def test_it_says_what_an_action_rests_on(notices, registry, user):
    edit(notices / "problems/notice-ferry/statement.md", "German", "Austrian")
    registry.visibility("translate-notices", "listed", campaign=True)
    assert "rests on your being trusted. Otherwise it would be a conflict for notice-ferry." in run("diff", notices).out
    user("root", "admin")
    assert "rests on your being an administrator" in run("diff", notices, "--as", "root").out
    assert "ask an administrator" in run("diff", notices, "--as", "ada", code=4).out


def test_it_says_that_an_adopted_revision_is_the_authors_word(tmp_path):
    write(tmp_path / "sum", problem())
    (tmp_path / "receipt.json").write_bytes(run("draft", "sum", "--json", "--store", "hosted").raw)
    run("draft", "sum", "--adopt", "receipt.json", "--store", "mine")
    assert "the author's word: sum." in run("diff", "sum", "--store", "mine").out
    assert "the author's word" in run("log", "sum", "--store", "mine").out


def test_one_root_edit_over_500_problems_fits_a_screen(registry, tmp_path):
    problems = [problem(f"p{n:03}") for n in range(500)]
    registry.draft(campaign(*problems, files=reviewed("".join(f"Old rule {n}.\n" for n in range(400)))))
    write(tmp_path / "m", campaign(*problems, files=reviewed("".join(f"New rule {n}.\n" for n in range(400)))))
    write(tmp_path / "m", {"problems/p444/problem.json": problem("p444", title="Odd one out")["problem.json"]})
    lines = run("diff", "m").out.splitlines()
    assert len(lines) <= 60
    assert lines[0] == "~ skills/careful/SKILL.md changed -> Skill -> protocol -> Contract -> revises 500 Problems"
    for words in ("Old rule 0.", "New rule 0.", "p444 @1 -> @2", "492 more", "2 shards"):
        assert sum(words in line for line in lines) == 1, words
    assert run("diff", "m", "--only", "revise").out.count("~ revise") == 500
    assert "New rule 399." in run("diff", "m", "--problem", "p007").out


def test_different_edits_to_many_files_are_summed_up(registry, tmp_path):
    registry.draft(campaign(*(problem(f"p{n}") for n in range(99))))
    write(tmp_path / "m", campaign(*(problem(f"p{n}", f"Add {n}.\n") for n in range(99))))
    text = run("diff", "m").out
    assert "... and 94 more edits to problems/*/statement.md (statement_md), each revising 1 Problem" in text
    assert "--only revise,update shows them." in text
    assert text.count("\n") <= 60
    assert run("diff", "m", "--only", "revise").out.count("statement.md changed") == 99


def test_log_and_revisions(tmp_path):
    run("draft", write(tmp_path / "sum", problem(files=skill())), "--now", "2030-01-01")
    run(
        "draft",
        write(tmp_path / "sum", problem(statement="Solve it.\n", revision_note="Shorter.")),
        "--now",
        "2030-01-02",
    )
    run("user", "grant", "ada", "author", "--now", "2030-01-03")
    assert transcript("log", "sum") == dedent("""\
        revision 2  prv_…  2030-01-02T00:00:00Z  local  operation 2
          | Shorter.
          changed: statement_md
          ~ statement.md changed
              1 - Solve sum.
              1 + Solve it.
                        ^^

        revision 1  prv_…  2030-01-01T00:00:00Z  local  operation 1
        """)
    assert transcript("log") == dedent("""\
        3  2030-01-03T00:00:00Z  local  user grant  ada; ability author
        2  2030-01-02T00:00:00Z  local  draft  1 revise
        1  2030-01-01T00:00:00Z  local  draft  1 create
        """)
    assert [each["id"] for each in run("log", "--json").json["operations"]] == [3, 2, 1]
    assert transcript("diff", "sum@2", "sum@1", "--exit-code", code=3) == dedent("""\
        ~ statement.md changed
            1 - Solve it.
            1 + Solve sum.
                      ^^^

        ~ revise   sum  forced by statement_md

        0 create, 1 revise, 0 update, 0 noop, 0 conflict
        Compared sum@2 with sum@1.
        """)


def test_two_folders_need_no_store(tmp_path):
    write(tmp_path / "old", campaign(problem("a"), problem("b")))
    write(tmp_path / "v@2", campaign(problem("a", "Other.\n")))
    text = run("diff", "old", "v@2").out
    assert "1 + Other." in text and "1 Problem is in old, but left out here: b." in text
    assert "compares with an empty one" in run("diff", "old").out
    assert not (tmp_path / ".tfp-cas").exists()


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("sum --markdown", 2, "Choose one"),
        ("sum sum --watch", 2, "Choose one"),
        ("sum --watch --exit-code", 2, "no --exit-code"),
        ("sum --only revised", 2, "Did you mean 'revise'?"),
        ("sum@1", 2, "two revisions"),
        ("sum@1 sum@x", 2, "SLUG@N"),
        ("sum@1 sum@9", 1, "Its latest is 1"),
        ("sum --problem Sum", 1, "Did you mean 'sum'?"),
        ("sum absent", 1, "no folder absent"),
        ("absent --watch", 1, "no folder absent"),
        ("sum --watch --store absent", 1, "no store"),
        ("sum --html absent/diff.html", 6, "absent/diff.html cannot be written"),
    ],
)
def test_a_mistake_gets_one_document_that_names_it(registry, tmp_path, arguments, code, words):
    registry.draft(write(tmp_path / "sum", problem()))
    assert words in run("diff", *arguments.split(), "--json", code=code).json["error"]["message"]


def test_colour_marks_the_changed_words(notices):
    edit(notices / "skills/translate/SKILL.md", "Prefer short", "Prefer plain")
    text = run("diff", notices, env=os.environ | {"FORCE_COLOR": "1"}).out
    assert "\x1b[31m\x1b[7mshort\x1b[0m" in text and "\x1b[32m\x1b[7mplain\x1b[0m" in text and "^" not in text


def test_the_gsm8k_campaign(registry, tmp_path):
    source = next(shared("data/gsm8k").glob("*.jsonl"))
    subprocess.run([sys.executable, REPOSITORY / "examples/qa_campaign.py", source, "gsm8k"], check=True)
    registry.draft("gsm8k")
    for statement in (tmp_path / "gsm8k").glob("problems/*/statement.md"):
        edit(statement, "A reviewer compares", "A reviewer checks")
    lines = run("diff", "gsm8k").out.splitlines()
    assert lines[0] == "~ problems/*/statement.md changed -> revises 1,319 Problems" and len(lines) < 25

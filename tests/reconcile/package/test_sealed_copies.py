import codecs
import random

import pytest

from support.packages import address, campaign, contract, problem, salted, sealed_problem, skill, write
from support.running import run
from tfp_cas.cas.blob import Blob
from tfp_cas.reconcile.package import text_search
from tfp_cas.reconcile.package.text_search import Sought, TextSearch, plain

LABELS = 'id,label\nr1,"sí"\nr2,no\nr3,no\n6f1c2b7e9a0d4c3b8e5f7a1d2c9b0e4f\n'
COPIES = {
    "CRLF": LABELS.replace("\n", "\r\n").encode(),
    "CR": LABELS.replace("\n", "\r").encode(),
    "BOM": codecs.BOM_UTF8 + LABELS.encode(),
    "UTF-16": LABELS.replace("\n", "\r\n").encode("utf-16"),
    "no final newline": LABELS.rstrip().encode(),
    "trailing space": LABELS.replace("\n", " \t\n").encode() + b"\n\n",
}
AMONG_TEXT = "Here they are:\n\n" + "".join(f"    {line}\r\n" for line in LABELS.splitlines()) + "\nGood luck.\n"


def flagged(registry, files):
    errors = registry.lint(files).errors
    assert all(each.code == "rule_violation" and "r2,no" not in each.message for each in errors)
    return [each.file for each in errors]


def other(content):
    return problem("other", files=contract(slots=["source"]) | {"reference/source.txt": content})


@pytest.mark.parametrize("form", COPIES)
def test_a_copy_is_found_however_either_file_was_saved(storeless, form):
    for sealed, public in ((LABELS, COPIES[form]), (COPIES[form], LABELS)):
        files = campaign(sealed_problem(labels=sealed), other(public))
        assert flagged(storeless, files) == ["problems/other/reference/source.txt"]


@pytest.mark.parametrize("place", ["statement.md", "reference/source.txt", "skills/careful/notes.md", "checker.py"])
def test_a_problems_own_file_may_not_hold_it_among_other_text(storeless, place):
    files = sealed_problem(labels=LABELS, files=skill() | {place: f"'''{AMONG_TEXT}'''\n"})
    assert flagged(storeless, files) == [place]
    assert flagged(storeless, campaign(files)) == [f"problems/exam/{place}"]


def test_nor_may_its_summary(storeless):
    assert flagged(storeless, sealed_problem(labels=LABELS, summary=f"Match {LABELS}")) == ["problem.json"]


@pytest.mark.parametrize("count", [1, 120])
def test_nor_may_the_roots_files(storeless, count):
    exams = [sealed_problem(f"exam-{number}", f"{LABELS}{number:03}") for number in range(count)]
    assert flagged(storeless, campaign(*exams, files=skill(body=AMONG_TEXT))) == []
    assert flagged(storeless, campaign(*exams, files=skill(body=f"{LABELS}000."))) == ["skills/careful/SKILL.md"]


def test_nor_may_the_campaigns_description(storeless):
    assert flagged(storeless, campaign(sealed_problem(labels=LABELS), description_md=AMONG_TEXT)) == ["campaign.json"]


def test_what_is_no_copy_passes(storeless):
    assert flagged(storeless, sealed_problem(labels=LABELS, statement=LABELS.replace("r3,no", "r3,yes"))) == []
    assert flagged(storeless, sealed_problem(labels=salted("Paris"), statement="Paris or Rome?")) == []
    assert flagged(storeless, sealed_problem(labels="D" + " " * 40, statement="A, B, C or D?")) == []
    # A file that is not published, such as the author's own solution, gives nothing away.
    assert flagged(storeless, sealed_problem(labels=LABELS, files={"solution.md": AMONG_TEXT})) == []


def test_a_crlf_fixture_is_refused_by_draft_even_after_a_cached_run(tmp_path):
    folder = write(tmp_path / "maths", campaign(sealed_problem(labels=LABELS), other("Nothing.")))
    run("draft", folder)
    write(folder, {"problems/other/reference/source.txt": COPIES["CRLF"]})
    assert "problems/exam/reference/labels.csv" in str(run("draft", folder, "--json", code=1).json["errors"])
    run("cat", address(COPIES["CRLF"]), code=1)


def test_large_files(storeless, tmp_path):
    labels = "".join(f"{number},{number % 7}\n" for number in range(200_000))
    for text, expected in ((labels, ["reference/source.txt"]), (labels.replace("\n99999,", "\n99999;"), [])):
        files = {"reference/source.txt": f"Before\n{text}After".replace("\n", "\r\n")}
        assert flagged(storeless, write(tmp_path / "exam", sealed_problem(labels=labels, files=files))) == expected


def test_the_search_does_not_depend_on_where_chunks_end(monkeypatch):
    chance, search = random.Random(1), TextSearch(open)
    for _ in range(300):
        monkeypatch.setattr(text_search, "CHUNK_BYTES", chance.randint(12, 40))
        text = bytes(chance.choices(b"abab \t\r\n", k=200))
        start = chance.randrange(100)
        part = text[start : start + chance.randint(50, 100)] + chance.choice([b"", b"a"])
        whole, content = Blob("", len(text), "", text), search.content(Blob("", len(part), "", part))
        assert b"".join(search.pieces(whole)) == plain(text)
        assert (search.first_within(whole, Sought([content])) is content) == (plain(part) in plain(text))


@pytest.mark.parametrize("form", ["{0}{1}\n", "{1}\r\n{0}", "# salt: {1}\n{0}"])
@pytest.mark.parametrize("chunk", [7, 1 << 20])
def test_a_salt_does_not_hide_a_copy_made_before_it_was_added(storeless, monkeypatch, form, chunk):
    monkeypatch.setattr(text_search, "CHUNK_BYTES", chunk)
    answers = "id,label\nr1,yes\nr2,no\nr3,no\n"
    labels = form.format(answers, "6f1c2b7e9a0d4c3b8e5f7a1d2c9b0e4f")
    assert flagged(storeless, campaign(sealed_problem(labels=labels), other(answers))) == [
        "problems/other/reference/source.txt"
    ]
    assert flagged(storeless, sealed_problem(labels=labels, statement=f"Such as:\n{answers}Go.")) == ["statement.md"]


def test_one_salted_line_may_be_among_the_choices_but_not_a_file_by_itself(storeless):
    choice = "The capital of France is Paris"
    assert flagged(storeless, sealed_problem(labels=salted(choice), statement=f"A) {choice}\nB) It is Rome")) == []
    assert len(flagged(storeless, campaign(sealed_problem(labels=salted(choice)), other(choice)))) == 1


@pytest.mark.parametrize("count", [1, 120])
def test_another_problem_may_not_hold_it_among_other_text(storeless, count):
    exams = [sealed_problem(f"exam-{number}", f"{LABELS}{number:03}") for number in range(count)]
    for files, place in (
        (problem("other", f"See {LABELS}000."), "statement.md"),
        (problem("other", summary=f"See {LABELS}000."), "problem.json"),
        (other(f"See {LABELS}000.".replace("\n", "\r\n")), "reference/source.txt"),
    ):
        assert flagged(storeless, campaign(*exams, files)) == [f"problems/other/{place}"]
    assert flagged(storeless, campaign(*exams, other(AMONG_TEXT))) == []


def test_another_problem_may_hold_a_choice_or_a_short_answer(storeless):
    choice, short = "None of these statements is true", "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"
    exams = sealed_problem(labels=f"{choice}\n{'5e' * 16}\n"), sealed_problem("count", salted(short))
    assert flagged(storeless, campaign(*exams, problem("other", f"A) {choice}\n\n0\n{short}11\n"))) == []


@pytest.mark.parametrize("chunk", [40, 1 << 20])
def test_one_of_many_contents_is_found_wherever_it_starts(monkeypatch, chunk):
    monkeypatch.setattr(text_search, "CHUNK_BYTES", chunk)
    chance, search = random.Random(1), TextSearch(open)
    parts = [chance.randbytes(40).hex().encode()[: 32 + number] for number in range(40)]
    contents = [search.content(Blob("", len(part), "", part)) for part in parts]
    sought = Sought(contents)
    assert sought.samples
    for part, content in zip(parts, contents, strict=True):
        for start in range(17):
            text = b"-" * start + part
            assert search.first_within(Blob("", len(text), "", text), sought) is content

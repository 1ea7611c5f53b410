import errno
import json
from pathlib import Path

import pytest

from support.corpus import FORMATS, changes, corpus, published, record, saved_as, statement_of, template
from support.packages import address, write
from support.running import refused, run
from tfp_cas.cas import durable

QUIZ = [{"question": f"Is {n} even?", "choices": "A yes, B no", "answer": "AB"[n % 2]} for n in range(6)]


def sealed_hashes(registry):
    return [registry.show(slug).revision.verifier_input_bindings[0].content_hash for slug in published(registry)]


def test_a_quiz_is_published_with_answers_that_cannot_be_guessed(registry, sandbox):
    file = saved_as("csv", QUIZ)
    shown = run("init", "quiz", "--from", file, "--seal", "answer").out
    assert "Public fields: question, choices\n" in shown and "Sealed fields: answer\n" in shown
    assert Path("quiz/.gitignore").read_text() == ".tfp-salt\n"
    assert registry.lint("quiz").ok and registry.test("quiz").ok
    assert "+ seal     6 Problems" in run("ingest", file, "--campaign", "quiz").out
    hashes = sealed_hashes(registry)
    assert len(set(hashes)) == 6 and not {address(each + end) for each in "AB" for end in ("", "\n")} & set(hashes)
    (even,) = (slug for slug in published(registry) if "Is 2 even" in statement_of(registry, slug))
    sealed = run("cat", registry.show(even).revision.verifier_input_bindings[0].content_hash, "--include-sealed").out
    assert sealed.split()[0] == "A" and len(sealed.split()[1]) == 32
    # The slugs must not depend on the answers either.
    swapped = saved_as("csv", [each | {"answer": "Z"} for each in QUIZ])
    shown = run("ingest", swapped, "--campaign", "quiz", "--dry-run", "--json")
    assert shown.json["counts"]["revise"] == 6 and sealed.split()[1] not in shown.out and '"Z"' not in shown.out


def test_the_key_of_the_salt(registry, monkeypatch):
    file = saved_as("jsonl", QUIZ)
    registry.init("quiz", source=file, seal=["answer"])
    registry.ingest(file, "quiz")
    key = Path("quiz/.tfp-salt").read_text()
    Path("quiz/.tfp-salt").unlink()
    with refused("invalid_package") as caught:
        registry.ingest(file, "quiz")
    assert "token_hex" in caught.value.message and not Path("quiz/.tfp-salt").exists()
    for other, code in (("short", "invalid_package"), (key[::-1], "stale_cursor")):
        monkeypatch.setenv("TFP_CAS_SALT", other)
        with refused(code):
            registry.ingest(file, "quiz")
    monkeypatch.setenv("TFP_CAS_SALT", key.strip())
    assert changes(registry.ingest(file, "quiz", restart=True)) == {"noop": 6}
    write(Path("quiz"), {"template/statement.md.j2": "{{ question }} {{ salt() }}"})
    with refused("invalid_package"):
        registry.ingest(file, "quiz", restart=True)


def test_a_salt_never_changes(registry, monkeypatch):
    monkeypatch.setenv("TFP_CAS_SALT", "0123456789abcdef")
    registry.ingest(corpus(record(1)), template(statement="{{ salt() }}"))
    assert statement_of(registry, "p1") == "9c52414c744a23c83826c4f360397a48"


@pytest.mark.parametrize("kind", FORMATS)
def test_any_source_is_ingested_as_it_stands(registry, kind):
    awkward = {"task id": "A/1", "line": "x", "{{ odd }}": 'say "y"', "hint": None, "range": "r", "in": "i"}
    file = saved_as(kind, [awkward, awkward | {"task id": "A/2", "hint": "Think."}])
    report = registry.init("set", source=file)
    assert (report.slug_from, report.public_fields) == ('record["task id"] | slug', list(awkward))
    assert changes(registry.ingest(file, "set")) == {"create": 2}
    assert statement_of(registry, "set-A-1") == '## Line\n\nx\n\n## Odd\n\nsay "y"\n\n## Range\n\nr\n\n## In\n\ni\n'
    assert "## Hint\n\nThink.\n\n" in statement_of(registry, "set-A-2")


def test_an_id_that_repeats_or_is_sealed_is_not_used(registry):
    assert "hash" in registry.init("a", source=corpus(record("a/1"), record("a_1"))).slug_from
    assert registry.init("b", source=corpus(record(1), record(2)), seal=["id"]).slug_from == "text | hash"
    with refused("usage") as caught:
        registry.init("c", source="data.jsonl", seal=["txet"])
    assert "Did you mean 'text'" in caught.value.message and not Path("c").exists()


def test_images_become_reference_files(registry):
    image = b"\x89PNG\r\n\0"
    file = saved_as("parquet", [{"id": 1, "image": {"bytes": image, "path": "cat.png"}, "label": 3}])
    registry.init("pictures", source=file, seal=["label"])
    registry.init("files", source=write(Path("data"), {"a.png": image}))
    assert registry.ingest(file, "pictures").ok and registry.ingest("data", "files").ok
    for slug in ("pictures-1", "files-a-png"):
        binding = registry.show(slug).revision.verifier_input_bindings[0]
        assert (binding.content_hash, binding.media_type) == (address(image), "image/png")


@pytest.mark.parametrize(("flag", "answer"), [("--checker", "83 97"), ("--sealed-benchmark", "even odd odd even")])
def test_the_starters_with_a_checker_work(registry, sandbox, flag, answer):
    run("init", "mine", flag)
    report = registry.lint("mine")
    assert (report.errors, report.notes) == ([], [])
    assert registry.test("mine").ok
    Path("answer.txt").write_text(answer)
    assert run("verify", "mine", "--artifact", "answer=answer.txt", "--json").json["result"] == "verified"
    assert json.loads(Path("mine/problem.json").read_text())["slug"] == registry.draft("mine").problems[0].slug


def test_an_answer_is_published_only_by_choice(registry):
    file = saved_as("csv", QUIZ[:2])
    shown = run("init", "quiz", "--from", file).out
    assert "Public fields: question, choices\n" in shown and "may give away the answer: answer\n" in shown
    assert changes(registry.ingest(file, "quiz")) == {"create": 2}
    assert not any("Answer" in statement_of(registry, slug) for slug in published(registry))
    assert "Public fields: question, choices, answer\n" in run("init", "open", "--from", file, "--public", "answer").out
    assert "{{ answer }}" in Path("open/template/statement.md.j2").read_text()
    with refused("usage"):
        registry.init("both", source=file, seal=["answer"], public=["answer"])


def test_the_fields_that_may_be_answers(registry):
    answers = {
        "answer_key": "k",
        "answerKey": "A",
        "canonical_solution": "x",
        "Label": 1,
        "options": [{"isCorrect": 1}],
    }
    others = {"prompt": "Go.", "choices": {"label": ["A"], "text": ["a"]}, "resolution": 2, "goldfish": 1}
    report = registry.init("set", source=[answers | others | {"explanation": "So."}], seal=["explanation"])
    assert (report.possible_answers, report.public_fields) == (list(answers), list(others))
    assert "answer" not in report.slug_from


@pytest.mark.parametrize(
    ("path", "left_out"), [("1/answer.txt", True), ("Solutions/1.md", True), ("golden-resolution.md", False)]
)
def test_a_folder_that_has_answer_files(registry, path, left_out):
    report = registry.init("set", source=write(Path("data"), {"1/question.txt": "Go.", path: "Gone."}))
    assert report.possible_answers == ["file.text"] * left_out
    assert ("file.text" in Path("set/template/statement.md.j2").read_text()) != left_out


def test_an_init_that_fails_can_be_run_again(registry, monkeypatch):
    def disk_is_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched, refused("io_error"):
        patched.setattr(durable, "sync_path", disk_is_full)
        registry.init("new/mine", checker=True)
    assert not Path("new").exists() and registry.init("new/mine", checker=True).ok

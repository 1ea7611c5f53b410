import pytest

from support.corpus import corpus, record, template
from support.packages import problem, skill
from support.running import refused

CONFLICT = "<<<<<<< HEAD\nAdd two.\n=======\nAdd three.\n>>>>>>> main\n"
UNRESOLVED = {
    "plain": CONFLICT,
    "CRLF": CONFLICT.replace("\n", "\r\n"),
    "with the base": CONFLICT.replace("=======", "||||||| base\nAdd one.\n======="),
    "a side opens a block": CONFLICT.replace("Add two.", "```python") + "print(1)\n```\n",
}
MEANT = {
    "heading": "Adding\n=======\n\n>>>>>>> a deep quotation\n",
    "fenced": f"Resolve this:\n\n```text\n{CONFLICT}```\n",
    "tildes": f"~~~~\n```\n{CONFLICT}```\n~~~~\n",
    "indented": "Resolve this:\n\n" + "".join(f"    {line}\n" for line in CONFLICT.splitlines()),
    "in a sentence": "Git writes `<<<<<<<` first.\n\nMarkers\n=======\n",
}


@pytest.mark.parametrize("text", UNRESOLVED.values(), ids=UNRESOLVED)
def test_an_unresolved_conflict_is_refused(storeless, text):
    for place in ("statement.md", "skills/careful/notes.md", "skills/careful/scripts/run.sh"):
        (error,) = storeless.lint(problem(files=skill() | {place: f"Sums\n\n{text}"})).errors
        assert (error.file, error.code) == (place, "rule_violation")
        assert error.message.startswith("line 3: A merge conflict")
    assert [each.file for each in storeless.lint(problem(files=skill(body=text))).errors] == ["skills/careful/SKILL.md"]


@pytest.mark.parametrize("text", MEANT.values(), ids=MEANT)
def test_what_only_looks_like_one_passes(storeless, text):
    assert storeless.lint(problem(statement=text, files=skill(body=text) | {"skills/careful/a.txt": CONFLICT})).ok


def test_a_template_with_one_is_refused_before_any_record(registry):
    folder = template(statement="{{ text }}\n" + CONFLICT)
    assert [each.file for each in registry.lint(folder).errors] == ["template/statement.md.j2"]
    with refused("invalid_package"):
        registry.ingest(corpus(record(1)), folder)

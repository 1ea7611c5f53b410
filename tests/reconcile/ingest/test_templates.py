from contextlib import nullcontext
from pathlib import Path

import pytest

from support.corpus import corpus, record, statement_of, template
from support.running import refused

FIELDS = {"none": None, "yes": True, "big": 2**64, "real": 5.0, "items": ["é", {"b": None}], "line": "own"}
WRITTEN = {
    "{{ text }}\n": "Solve 1.\n",
    "\ufeff{{ text }}\r\n": "Solve 1.\n",
    "{{ line }} {{ record.line }}": "1 own",
    "{{ items }} {{ record.items[0] }}": '["é", {"b": null}] é',
    "{{ yes }} {{ big }} {{ real }}": "true 18446744073709551616 5.0",
    '{{ "is " ~ yes ~ items[1] }}': 'is true{"b": null}',
    '{{ [yes, 1] | join("+") }} {{ items[1] | trim }}': 'true+1 {"b": null}',
    '{{ none_given | default("d") }} {{ record.none or "n" }} {{ record.none is none }}': "d n true",
    '{{ "%04d" | format(line) }} {{ line % 2 }} {{ "{}".format(id) }}': "0001 1 p1",
    '{{ " HumanEval/0_Café " | slug }} {{ 7 | slug }}': "HumanEval-0-Cafe 7",
    "{% for key, _ in items[1].items() %}{{ key }}{% endfor %}{{ range(2) | list }}": "b[0, 1]",
    "{{ text | replace('1', '2') | upper }} {{ '7' | int + 1 }}": "SOLVE 2. 8",
    "{{ range is defined }} {{ dict is defined }} {{ self is defined }}": "false false false",
    "{{ record.keys is defined }} {{ record['get'] is defined }} {{ text.title is defined }}": "false false false",
    "{{ namespace | default('n') }} {{ [record] | map(attribute='values', default=0) }}": "n [0]",
    "{{ record.items() | length }} {{ record.get('id') }} {{ text.upper() }} {{ dict(a=1) }}": '8 p1 SOLVE 1. {"a": 1}',
    "{% set n = namespace(sum=0) %}{% for i in range(3) %}{% set n.sum = n.sum + i %}{% endfor %}{{ n.sum }}": "3",
    "{{ ['a'] | map('upper') }} {{ [0] | select | length }} {{ range(2) }}": '["A"] 0 [0, 1]',
    "{{ items[1].keys() }}": '["b"]',
    "{{ [1, {'a': []}] | reverse | tojson(1) }}": '[\n {\n  "a": []\n },\n 1\n]',
    "{{ 'abc' | hash }} {{ [1] | hash == '[1]' | hash }}": "ba7816bf8f01cfea true",
    "{{ record.none | tojson }} {{ '<é>' | tojson }}": 'null "<é>"',
}


@pytest.mark.parametrize(("source", "expected"), WRITTEN.items())
def test_what_a_template_writes(registry, source, expected):
    registry.ingest(corpus(record(1, **FIELDS)), template(statement=source))
    assert statement_of(registry, "p1") == expected


FAILING = {
    "\n{{ txet }}": "line 2: The record has no field 'txet'",
    "{{ [txet] }}": "no field 'txet'",
    "{% if record.txet %}a{% endif %}": "no field 'txet'",
    "{{ record.keys }}": "no field 'keys'",
    "{{ record.none }}": "null",
    '{{ "a" ~ record.none }}': "null",
    "{{ record.none | upper }}": "null",
    "{{ record.none | int }}": "null",
    "{{ [record.none] | map('trim') | list }}": "null",
    "{{ text | replace('1', record.none) }}": "null",
    "{{ record.none | slug }}": "null",
    "{{ [record.none] | join }}": "null",
    '{{ "%s" % record.none }}': "null",
    '{{ "%s" | format(record.none) }}': "null",
    '{{ "{}".format(record.none) }}': "null",
    "{{ text.__class__ }}": "SecurityError",
    "{{ items.append(1) }}": "SecurityError",
    "{% include 'campaign.json' %}": "no loader",
    "{{ items | random }}": "No filter named 'random'",
    "{{ 1 / 0 }}": "ZeroDivisionError",
    "{{ text ": "statement.md.j2: line 1: Jinja says",
}


@pytest.mark.parametrize(("source", "cause"), FAILING.items())
def test_what_a_template_may_not_do(registry, source, cause):
    with refused("invalid_package") as caught:
        registry.ingest(corpus(record(1, **FIELDS)), template(statement=source))
    assert cause in caught.value.message


def test_text_cannot_break_out_of_json(registry):
    title = '", "priority_weight": 1, "summary": "{{ 7 * 7 }}\\\n'
    source = '{"slug": {{ "he-" ~ id | slug }}, "title": {{ t }}, "summary": {{ t | tojson }}, "benchmark": {{ b }}}'
    registry.ingest(corpus(record(1, id="A/0", t=title, b=None)), template(problem=source))
    shown = registry.show("he-A-0").problem
    assert (shown.title, shown.summary, shown.priority_weight) == (title, title, 0.5)


FAULTY = {
    "quoted": ({"problem": '{"slug": "{{ id }}", "title": "T", "summary": "S"}'}, "takes no quotes"),
    "twice": ({"extra": {"statement.md": "Solve."}}, "exists too"),
    "no suffix": ({"extra": {"reference/source.txt": "a\n{{ text }}"}}, "line 2: This would be published as it"),
    "syntax": ({"statement": "{% if text %}"}, "Jinja says"),
    "absent": ({"statement": None}, "needs a statement.md"),
    "encoding": ({"statement": "é".encode("utf-16")}, "not UTF-8"),
}


@pytest.mark.parametrize(("files", "cause"), FAULTY.values(), ids=FAULTY)
def test_a_faulty_template_is_explained(registry, files, cause):
    with refused("invalid_package") as caught:
        registry.ingest(corpus(record(1)), template(**files))
    assert cause in caught.value.message


@pytest.mark.parametrize("name", ["twice", "no suffix", "syntax", "absent", "encoding"])
def test_lint_finds_a_faulty_template(registry, name):
    files, cause = FAULTY[name]
    report = registry.lint(template(**files))
    assert (report.ok, report.plan_hash) == (False, None)
    assert cause in report.errors[0].message


def test_lint_tells_json_and_braces_from_jinja(registry):
    assert registry.lint(template(extra={"check.py": 'print(f"{{\\"a\\": {1}}}", {1: {2: 3}})'})).ok
    (error,) = registry.lint(template("comma", problem='{"slug": {{ id }},}')).errors
    assert (error.file, error.code) == ("template/problem.json.j2", "invalid_json")


def test_numbers_keep_their_digits(registry):
    numbers = "[3.141592653589793238462, 1.10, 1E5, 1e999, -0, 100000000000000000000000]"
    source = '{{ n }} {{ n | join(", ") }} {{ n | tojson }} {{ "%s" % n[1] }} {{ "{}".format(n[1]) }} {{ n[1] * 2 }}'
    registry.ingest(corpus(b'{"id": 1.10, "n": %s}' % numbers.encode()), template(statement=source))
    assert statement_of(registry, "1-10") == f"{numbers} {numbers[1:-1]} {numbers} 1.10 1.10 2.2"


def test_a_field_may_have_a_functions_name(registry):
    registry.ingest(corpus(record(1, range=2, self="me")), template(statement="{{ range(range) }} {{ self }}"))
    assert statement_of(registry, "p1") == "[0, 1] me"


def test_nothing_that_one_record_sets_reaches_the_next(registry):
    source = "{% if line == 1 %}{% set hint = 'Mine' %}{% endif %}{{ hint | default('None') }}"
    registry.ingest(corpus(record(1), record(2)), template(statement=source))
    assert [statement_of(registry, slug) for slug in ("p1", "p2")] == ["Mine", "None"]


def test_a_note_is_given_once(registry):
    folder = template(extra={"reference/source.txt.j2": "{{ id }}", "notes.txt": "Mine."})
    notes = registry.ingest(corpus(record(1), record(2)), folder).notes
    assert sorted(note.code for note in notes) == ["unknown_file", "unmentioned_key"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"file": "absent"}, "not_found"),
        ({"file": "campaign"}, "usage"),
        ({"campaign": "absent"}, "not_found"),
        ({"batch": 0}, "usage"),
        ({"cursor": ""}, "usage"),
        ({"on_repeat": "first"}, "usage"),
    ],
)
def test_wrong_arguments(registry, arguments, code):
    with refused(code):
        registry.ingest(**{"file": corpus(record(1)), "campaign": template()} | arguments)


@pytest.mark.parametrize(
    ("statement", "is_refused"),
    [
        ("{{ text }} {{ answer }}", True),
        ("{{ record }}", True),
        ("{{ file.text }}", True),
        ("{{ text }}{% for each in [answer, 'E'] | sort %} {{ each }}{% endfor %}", False),
    ],
)
def test_a_public_file_may_not_write_the_answer_that_is_sealed(registry, statement, is_refused):
    file = corpus(record(1, answer="C"))
    registry.init("quiz", source=file, seal=["answer"])
    Path("quiz/template/statement.md.j2").write_text(statement)
    assert [each.file for each in registry.lint("quiz").errors] == ["template/statement.md.j2"] * is_refused
    with refused("invalid_package") if is_refused else nullcontext():
        assert registry.ingest(file, "quiz").counts["create"] == 1


@pytest.mark.parametrize("text", ['"{x}".format(x=hint)', '"%(hint)s" % record', '"%(x)s" | format(x=hint)'])
def test_a_null_is_not_formatted_by_name_as_none(registry, text):
    file = corpus(record(1, hint="Think.", unused=None), record(2, hint=None))
    report = registry.ingest(file, template(statement=f"{{{{ {text} }}}}"))
    assert statement_of(registry, "p1") == "Think." and "A null cannot" in report.first_rejects[0].reason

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
    "{{ record.keys }}": "not a JSON value",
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
    "absent": ({"statement": None}, "needs a statement.md"),
    "encoding": ({"statement": "é".encode("utf-16")}, "not UTF-8"),
}


@pytest.mark.parametrize(("files", "cause"), FAULTY.values(), ids=FAULTY)
def test_a_faulty_template_is_explained(registry, files, cause):
    with refused("invalid_package") as caught:
        registry.ingest(corpus(record(1)), template(**files))
    assert cause in caught.value.message


def test_a_note_is_given_once(registry):
    folder = template(extra={"reference/source.txt.j2": "{{ id }}", "notes.txt": "Mine."})
    notes = registry.ingest(corpus(record(1), record(2)), folder).notes
    assert sorted(note.code for note in notes) == ["unknown_file", "unmentioned_key"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"file": "absent"}, "not_found"),
        ({"file": "campaign"}, "not_found"),
        ({"campaign": "absent"}, "not_found"),
        ({"batch": 0}, "usage"),
        ({"cursor": ""}, "usage"),
        ({"on_repeat": "first"}, "usage"),
    ],
)
def test_wrong_arguments(registry, arguments, code):
    with refused(code):
        registry.ingest(**{"file": corpus(record(1)), "campaign": template()} | arguments)

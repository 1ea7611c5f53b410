import json

import pytest

from support.corpus import corpus, record, statement_of, template
from support.packages import sealed_contract, sealing
from support.running import refused

PROBLEM = '{"slug": {{ "q-" ~ id }}, "title": "T", "summary": "S", "sealing": ' + json.dumps(sealing()) + " }"
PICKED = "{% for c in choices %}{% if c.correct %}{{ c.text }}{% endif %}{% endfor %}"
GIVEN_AWAY = [
    ("{{ answer }}", "{{ answer | upper }}"),
    ("{{ answer | trim }}", "{{ 'It is ' ~ record['answer'] }}"),
    ("{{ answer }}", "{{ record.get('answer', '') }}"),
    ("{{ answer }}", "{% if hard %}{{ answer }}{% endif %}"),
    ("{{ answer }}", "{% for c in choices %}{{ c }}{% if c == answer %}*{% endif %}{% endfor %}"),
    ("{{ answer }}", "{% set a = answer %}{{ a.lower() }}"),
    ("{{ answer }}", "{% set a %}{{ answer }}{% endset %}{{ a }}"),
    ("{{ answer }}", "{% macro m() %}{{ answer }}{% endmacro %}{{ m() }}"),
    ("{{ answer }}", "{% for key, value in record.items() %}{{ value }}{% endfor %}"),
    ("{{ answer }}", "{{ file.text }}"),
    ("{{ answer }}", "{% for each in [answer, wrong] %}{{ each }}{% endfor %}"),
    ("{{ answer }} {{ reason }}", "{{ answer | hash }}"),
    ("{{ task.answer }}", "{{ task | tojson }}"),
    ("{{ choices[answer] }}", "{{ choices }} {{ answer }}"),
    ("{% set a = answer | trim %}{{ a }}", "{{ answer }}"),
    ("{% if label %}yes{% else %}no{% endif %}", "{{ label }}"),
    (PICKED, "{{ choices }}"),
]
KEPT = [
    ("{{ answer }}", "{{ text }} {{ line }}"),
    ("{{ record }}", "{{ text }}"),
    ("{{ answer }}", "{% for each in (wrong + [answer]) | sort %}{{ each }}{% endfor %}"),
    ("{{ messages[1].content }}", "{{ messages[0].content }}"),
    ("{{ id }},{{ line }},{{ answer }}", "{{ id }} {{ line }}"),
    ("{{ choices[answer] }}", "{% for c in choices %}{{ loop.index }}. {{ c }}{% endfor %}"),
    ("{{ task.answer }}", "{% set t = task %}{{ t.question }} {{ record.get('hint') }}"),
    ("{{ answer }}", "{% for answer in choices %}{{ answer }}{% endfor %}"),
    ("{% if kind == 'mc' %}Letter {{ answer }}{% endif %}", "{{ kind }}"),
    (PICKED, "{% for c in choices %}{{ c.text }}{% endfor %} {{ choices | map(attribute='text') | join }}"),
    ("{{ file.parent }}", "{{ file.text }}"),
    ("{{ answer }}", "It has {{ answer | length | public }} letters."),
    ("{{ text | public }} {{ answer }}", "{{ text }}"),
]


def folder_of(sealed, public, problem=PROBLEM):
    extra = {"reference/labels.txt.j2": sealed}
    return template(root=sealed_contract(), problem=problem, statement=public, extra=extra)


@pytest.mark.parametrize("salt", ["", "\n{{ salt() }}\n"])
@pytest.mark.parametrize(("sealed", "public"), GIVEN_AWAY)
def test_a_public_file_may_not_use_what_is_sealed(storeless, sealed, public, salt):
    errors = storeless.lint(folder_of(sealed + salt, public)).errors
    assert [(each.file, each.code) for each in errors] == [("template/statement.md.j2", "rule_violation")]


@pytest.mark.parametrize(("sealed", "public"), KEPT)
def test_a_template_that_keeps_the_answer_passes(storeless, sealed, public):
    assert storeless.lint(folder_of(sealed + "\n{{ salt() }}\n", public)).errors == []


def test_a_slug_may_not_be_made_from_the_only_sealed_field(storeless):
    (error,) = storeless.lint(folder_of("{{ id }}", "Go.")).errors
    assert error.file == "template/problem.json.j2" and "uses id," in error.message


def test_ingest_refuses_it_until_the_value_is_marked_public(registry):
    file = corpus(record(1, answer="hush" * 10))
    with refused("invalid_package"):
        registry.ingest(file, folder_of("{{ answer }}", "It starts with {{ answer[0] }}."))
    registry.ingest(file, folder_of("{{ answer }}", "It starts with {{ answer[0] | public }}."))
    assert statement_of(registry, "q-p1") == "It starts with h."

"""In every format, changed text is shown whole, or counted with a way to see it. No cause quotes another's text."""

import json
import random
import re

import msgspec
import pytest

from support.packages import campaign, contract, problem, write
from support.running import run
from tfp_cas.cli.diff.markdown import markdown_of
from tfp_cas.cli.diff.text import render_text
from tfp_cas.reconcile.explain.deltas import diff_contents
from tfp_cas.reconcile.explain.merging import merge_causes
from tfp_cas.server.diff_page.rendering import fragment_of

CHANGED = re.compile(r"(?:old|new)\d+x\d+z")
COUNTED = re.compile(r"and ([\d,]+) more changed lines?\. --problem sum\b")


def edited_text(rng):
    """Two texts, and for each changed line of either, the words that only it has."""
    lines, width, share = rng.choice([(1, 400, 0.05), (3, 3000, 0.9), (30, 60, 0.2), (400, 4, 0.3), (12, 1500, 0.01)])
    old, new = [], []
    for line in range(lines):
        changes = [rng.random() < share or line == word == 0 for word in range(width)]
        absent = rng.choice([None] * 8 + ["old", "new"]) if line else None
        for name, side in (("old", old), ("new", new)):
            if name != absent:
                words = (f"{name}{line}x{n}z" if each or absent else f"w{line}" for n, each in enumerate(changes))
                side.append(" ".join(words))
    changed = [words for line in old + new if (words := set(CHANGED.findall(line)))]
    return "\n".join(old) + "\n", "\n".join(new) + "\n", changed


def formats(report, capsys):
    """What each format quotes, and how many changed lines it says that it leaves out."""
    render_text(report)
    page = re.search(r'id="rows">(.*)</script>', fragment_of(report))[1]
    [cause] = json.loads(page)["causes"]
    drawn = "\n".join([*("".join(line["parts"]) for line in cause["lines"]), cause["omission"]])
    for text in (capsys.readouterr().out, markdown_of(report), drawn):
        yield text, sum(int(count.replace(",", "")) for count in COUNTED.findall(text))
    yield msgspec.json.encode(report).decode(), sum(cause.delta.omitted_lines for cause in report.causes)


@pytest.mark.parametrize("seed", range(16))
def test_each_changed_line_is_whole_or_counted(registry, capsys, seed):
    old, new, changed = edited_text(random.Random(seed))
    old_files, new_files = (problem(files=contract(slots=["data"]) | {"reference/data.txt": t}) for t in (old, new))
    registry.draft(old_files)
    usual, full = registry.diff(new_files), registry.diff(new_files, problem="sum")
    for text, count in formats(usual, capsys):
        quoted = set(CHANGED.findall(text))
        assert all(words <= quoted or words.isdisjoint(quoted) for words in changed)
        assert sum(words.isdisjoint(quoted) for words in changed) == count
    terminal, _, page, document = formats(full, capsys)
    for text, count in (terminal, page, document):
        assert (set(CHANGED.findall(text)), count) == (set().union(*changed), 0)
    assert [cause.id for cause in full.causes] == [cause.id for cause in usual.causes]


@pytest.mark.parametrize("seed", range(12))
def test_a_cause_quotes_only_text_that_each_of_its_problems_has(registry, seed):
    rng = random.Random(seed)

    def statements():
        before, after = rng.choice([("5", "6"), ("red", "blue"), ("now", "right now")])
        start, end = rng.choice(["", "Ann has ", "Go. Ann has "]), rng.choice([" cars.", " cats. Why?", " cats. How?"])
        above = rng.choice(["", "Listen.\n", "Look.\n"])
        return [f"{above}{start}{words}{end}\n" for words in (before, after)]

    texts = {f"p{n:02}": statements() for n in range(30)}
    old, new = ([problem(slug, pair[side]) for slug, pair in texts.items()] for side in (0, 1))
    registry.draft(campaign(*old))
    report = registry.diff(campaign(*new))
    causes = {cause.id: cause for cause in report.causes}
    assert len(causes) < 30
    for entry in report.reconciliation.problems:
        [name] = entry.changes[0].causes
        for line in causes[name].delta.lines:
            pattern = ".*".join(map(re.escape, line.text.split("…")))
            assert re.search(f"(?m)^{pattern}$", texts[entry.slug][line.op != "-"])
    assert merge_causes(registry.diff(campaign(*new[n : n + 7])).causes for n in range(0, 30, 7)) == report.causes


@pytest.mark.parametrize(
    ("first", "second", "before", "after"),
    [
        ("Ann has {} apples.", "The train takes {} hours.", "5", "6"),
        ("{} apples fell.", "{} trains left.", "5", "6"),
        ("The apple is {}.", "The car is {}.", "red", "green"),
    ],
)
def test_unrelated_edits_of_the_same_words_are_two_causes(registry, first, second, before, after):
    def package(word):
        return campaign(problem("a", first.format(word)), problem("b", second.format(word)))

    registry.draft(package(before))
    causes = registry.diff(package(after)).causes
    assert [cause.delta.lines[-1].text for cause in causes] == [first.format(after), second.format(after)]


def test_every_changed_number_of_a_long_paragraph_is_shown(registry, tmp_path):
    def paragraph(start):
        return " ".join(f"{'Some words stay as they are. ' * 5}It costs {start + n}." for n in range(12))

    registry.draft(problem(statement=paragraph(100)))
    text = run("diff", write(tmp_path / "sum", problem(statement=paragraph(200)))).out
    assert all(f"costs {start + n}." in text for start in (100, 200) for n in range(12))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('{"pi": 3.141592653589793238}', '{"pi": 3.141592653589793239}'),
        ('{"n": 1e-400}', '{"n": 2e-400}'),
        (f'{{"{"k" * 300}a": 1}}', f'{{"{"k" * 300}b": 1}}'),
    ],
    ids=["digits", "tiny", "long key"],
)
def test_json_that_values_and_pointers_would_blur_is_compared_as_text(old, new):
    delta = diff_contents(old.encode(), new.encode(), 200, as_json=True).delta
    assert delta.kind == "text" and not delta.unseen and all(line.marks for line in delta.lines)


def test_json_values_past_the_limit_are_counted():
    old, new = (json.dumps({f"k{n}": n + more for n in range(150)}).encode() for more in (0, 1))
    delta = diff_contents(old, new, 200, as_json=True).delta
    assert (len(delta.lines), delta.omitted_lines) == (200, 100)


def test_swapped_line_ends_are_named_beside_another_edit():
    assert diff_contents(b"a\r\nb\nc\n", b"a\nb\r\nd\n", 200, as_json=False).delta.unseen == ["line ends"]


def test_a_reference_that_is_renamed_and_edited_shows_both(registry):
    registry.draft(problem(files=contract(slots=["data"]) | {"reference/data.txt": "a\n"}))
    causes = registry.diff(problem(files=contract(slots=["data"]) | {"reference/data.v2.txt": "b\n"})).causes
    assert {cause.delta.lines[-1].text for cause in causes} == {"b", '"data.v2.txt"'}


def test_an_excluded_edit_is_counted(registry, tmp_path):
    registry.draft(problem())
    write(tmp_path / "sum", problem(statement="Other.\n", title="Other"))
    assert "Filters hide 1 edit." in run("diff", "sum", "--exclude", "statement.md").out

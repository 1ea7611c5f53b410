"""Line, word and pointer diffs, and the changes that cannot be seen."""

import json
import random
from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tfp_cas.reconcile.explain.alignment import differences
from tfp_cas.reconcile.explain.deltas import diff_contents


def delta(old, new, *, as_json=False, most_lines=200):
    return diff_contents(old.encode(), new.encode(), most_lines, as_json=as_json).delta


def marked(line):
    return [line.text[start:end] for start, end in line.marks]


def patched(old, new):
    result, done = [], 0
    for left, right in differences(old, new):
        assert left.start >= done and (left or right)
        result += old[done : left.start] + new[right.start : right.stop]
        done = left.stop
    return result + old[done:]


@given(st.integers(), st.sampled_from([2, 30, 5000]), st.sampled_from([3, 90, 600]))
def test_applying_the_differences_gives_the_new_sequence(seed, alphabet, length):
    rng = random.Random(seed)
    old = rng.choices(range(alphabet), k=length)
    new = old.copy()
    for _ in range(rng.randrange(12)):
        place = rng.randrange(length)
        new[place : place + rng.randrange(4)] = rng.choices(range(alphabet), k=rng.randrange(4))
    assert patched(old, new) == new


@settings(max_examples=200)
@given(*[st.text("ab \n\r\t\ufeffé\u0301\u200b", max_size=20)] * 2)
def test_any_difference_is_shown_or_named(old, new):
    found = delta(old, new)
    assert bool(found.unseen or any(line.op != " " for line in found.lines)) == (old != new)


def test_lines_are_numbered_and_words_are_marked():
    found = delta("a\nb\nThe cat sat down.\nc\nd\ne\nf\n", "a\nb\nThe dog sat down.\nc\nd\ne\nf\ng\n")
    assert [(line.op, line.number, line.text, marked(line)) for line in found.lines] == [
        (" ", 2, "b", []),
        ("-", 3, "The cat sat down.", ["cat"]),
        ("+", 3, "The dog sat down.", ["dog"]),
        (" ", 4, "c", []),
        (" ", 7, "f", []),
        ("+", 8, "g", []),
    ]


def test_one_context_line_between_two_edits_is_shown_once():
    assert [line.text for line in delta("a\nb\nc\n", "A\nb\nC\n").lines] == ["a", "A", "b", "c", "C"]


def test_chinese_is_marked_by_character():
    assert [marked(line) for line in delta("请翻译数据\n", "请翻译文据\n").lines] == [["数"], ["文"]]


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("a\nb\n", "a\r\nb\r\n", "line ends: LF -> CRLF"),
        ("a\r\nb\n", "a\nb\r\n", "line ends"),
        ("a\n", "\ufeffa\n", "byte order mark (BOM) added"),
        ("a\n", "a", "final newline removed"),
        ("a\n", "a  \n", "trailing space added"),
        ("a \n", "a\n", "trailing space removed"),
        ("\ta\n", "    a\n", "tabs and spaces"),
        ("a b\n", "a  b\n", "spacing"),
        ("a\n", "a\n \n", "blank line added"),
        ("Fähre\n", normalize("NFD", "Fähre\n"), "Unicode form: NFC -> NFD"),
        ("한글 が\n", normalize("NFD", "한글 が\n"), "Unicode form: NFC -> NFD"),
        ("10 km\n", "10\xa0km\n", "invisible character added: U+00A0 NO-BREAK SPACE"),
        ("a\u200bb\n", "ab\n", "invisible character removed: U+200B ZERO WIDTH SPACE"),
    ],
)
def test_an_invisible_change_is_named(old, new, name):
    assert delta(old, new).unseen == [name]


def test_a_joiner_inside_a_new_emoji_is_no_invisible_change():
    assert delta("Done\n", "Done \U0001f469\u200d\U0001f4bb\n").unseen == []


def test_new_line_ends_do_not_bury_the_real_edit():
    found = delta("".join(f"{n}\n" for n in range(99)), "".join(f"{n}\r\n" for n in range(100)))
    assert found.unseen == ["line ends: LF -> CRLF"]
    assert [(line.op, line.text) for line in found.lines] == [(" ", "98"), ("+", "99")]


def test_json_is_compared_by_pointer():
    old = {"a/b": {"~": 1}, "flag": True, "gone": None, "items": ["x", "y", {"n": 1}]}
    new = {"items": ["w", "x", "y", {"n": 2}], "flag": 1, "a/b": {"~": 1.5}}
    found = delta(json.dumps(old), json.dumps(new, indent=4), as_json=True)
    assert [f"{line.op} {line.pointer} {line.text}" for line in found.lines] == [
        "- /a~1b/~0 1",
        "+ /a~1b/~0 1.5",
        "- /flag true",
        "+ /flag 1",
        "- /gone null",
        '+ /items/0 "w"',
        "- /items/3/n 1",
        "+ /items/3/n 2",
    ]


def test_json_that_is_only_laid_out_anew_says_so():
    found = delta('{"a": 1, "b": 2}', '{"b":2,\n"a":1.0}', as_json=True)
    assert not found.lines and found.unseen[0].startswith("JSON layout")


@pytest.mark.parametrize("broken", ['{"a": 2', '{"a": 1, "a": 2}', "[" * 5000 + "]" * 5000])
def test_json_with_no_one_meaning_is_compared_as_text(broken):
    assert delta('{"a": 1}', broken, as_json=True).kind == "text"


@pytest.mark.parametrize("content", [b"\x89PNG\r\n", b"a\0b", "text".encode("utf-16")])
def test_binary_content_is_not_text(content):
    assert diff_contents(b"text", content, 200, as_json=False) is None


def test_an_edit_deep_in_one_huge_line_is_shown_with_its_surroundings():
    half = "word " * 200_000
    old, new = delta(f"{half}before {half}", f"{half}later {half}").lines
    assert (marked(old), marked(new)) == (["before"], ["later"])
    assert len(old.text) < 120 and old.text[0] == old.text[-1] == "…"


def test_a_rewritten_file_is_cut_short():
    found = delta("".join(f"old {n}\n" for n in range(50_000)), "".join(f"new {n}\n" for n in range(50_000)))
    assert found.truncated and [line.op for line in found.lines] == ["-"] * 100 + ["+"] * 100


class Counted(int):
    looks = 0

    def __eq__(self, other):
        Counted.looks += 1
        return int(self) == int(other)

    def __hash__(self):
        Counted.looks += 1
        return int(self)


@pytest.mark.parametrize(
    "pair",
    [
        lambda n, rng: ([0, 1] * (n // 2), [2, *[1, 0, 0] * (n // 3)]),
        lambda n, rng: (range(n), range(n)[::-1]),
        lambda n, rng: (range(n), rng.sample(range(n), n)),
        lambda n, rng: (range(n), [-1 if each % 2 else each for each in range(n)]),
        lambda n, rng: (rng.choices(range(50), k=n), rng.choices(range(50), k=n)),
    ],
    ids=["repeats", "reversed", "shuffled", "every other", "few distinct"],
)
def test_work_grows_linearly(pair):
    def looks(length):
        old, new = (list(map(Counted, side)) for side in pair(length, random.Random(1)))
        Counted.looks = 0
        assert list(differences(old, new))
        return Counted.looks

    assert looks(10_000) < 15 * looks(1000)

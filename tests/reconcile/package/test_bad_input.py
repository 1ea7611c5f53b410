"""Hostile or broken files get a quick, clear error, in little memory."""

import json
import os
import resource
import tempfile
from pathlib import Path

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from support.packages import campaign, files_of, link, problem, reviewed, sealed_problem, skill, write
from support.running import refused, run
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.package.frontmatter import plain_fields
from tfp_cas.reconcile.package.json_positions import lines_of
from tfp_cas.reconcile.package.strict_json import BadJson, parse_json

lint = Registry(None).lint


def with_field(text):
    return f'{{"slug": "a", "title": "t", "summary": "s",\n"benchmark": {text}}}'


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))


def errors_of(folder):
    report = run("draft", folder, "--json", code=1, preexec_fn=capped).json
    assert not os.path.exists(".tfp-cas")
    return [(error["file"], error["code"]) for error in report["errors"]], report["errors"][0]["message"]


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (with_field('1, "slug": "b"'), "invalid_json", "twice"),
        (with_field("NaN"), "invalid_json", "NaN"),
        (with_field("1e999"), "invalid_json", "infinity"),
        (with_field('"\\ud800"'), "invalid_json", "surrogate"),
        (with_field('{"\\ud800": 1}'), "invalid_json", "surrogate"),
        (with_field(2**53 + 1), "invalid_json", "2^53"),
        (with_field(10**400), "invalid_json", "2^53"),
        (with_field("9" * 5000), "invalid_json", "digits"),
        (with_field("[" * 101 + "]" * 101), "rule_violation", "100 levels"),
        ("[" * 200_000, "rule_violation", "100 levels"),
        (with_field("null,"), "invalid_json", "comma"),
        (with_field("null // none"), "invalid_json", "comments"),
        (with_field("“x”"), "invalid_json", "straight"),
        (with_field('"café"').encode("latin-1"), "invalid_json", "UTF-8"),
        ("", "invalid_json", "empty"),
        ("[]", "schema_violation", "object"),
        (" " * (9 << 20), "rule_violation", "8 MiB"),
    ],
    ids=lambda value: str(value)[-16:],
)
def test_bad_json(text, code, words, tmp_path):
    errors, message = errors_of(write(tmp_path / "p", problem(files={"problem.json": text})))
    assert errors == [("problem.json", code)]
    assert words in message


@pytest.mark.parametrize(
    "path", ["statement.md", "reference/source.txt", "skills/careful/notes", "reference", "skills"]
)
@pytest.mark.parametrize("make", [os.mkfifo, lambda path: os.symlink(__file__, path)], ids=["pipe", "symlink"])
def test_special_files_are_never_read(path, make, tmp_path):
    files = problem(files=reviewed() | {"reference/source.txt": "x"})
    folder = write(tmp_path / "p", {name: data for name, data in files.items() if not name.startswith(path)})
    (folder / path).parent.mkdir(exist_ok=True)
    make(folder / path)
    assert (path, "unsafe_path") in [(error.file, error.code) for error in lint(folder).errors]


@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("statement.md", "statement.md"),
        ("skills/careful/big", "skills/careful"),
        ("reference/a.bin", "reference/a.bin"),
    ],
)
def test_a_huge_file_is_refused_unread(path, named, tmp_path):
    slot = {
        "title": "x",
        "stages": [{"key": "k", "kind": "review", "title": "k"}],
        "reference_inputs": [{"key": "a", "max_bytes": 9}],
    }
    folder = write(
        tmp_path / "p", problem(files=skill() | {"verifier-contract.json": slot, "reference/a.bin": "x", path: "x"})
    )
    os.truncate(folder / path, 1 << 40)
    try:
        assert [file for file, _ in errors_of(folder)[0]] == [named]
    finally:
        # pytest keeps its folders, and a backup tool would read all of this sparse file.
        (folder / path).unlink()


def test_an_unreadable_file_is_named():
    assert lint(problem()).ok
    with tempfile.TemporaryDirectory() as name:
        folder, user = write(Path(name), problem()), os.geteuid()
        folder.chmod(0o755)
        (folder / "statement.md").chmod(0)
        # Root reads anything, so be nobody for a moment.
        os.seteuid(user or 65534)
        try:
            [error] = lint(folder).errors
        finally:
            os.seteuid(user)
    assert (error.file, "permissions" in error.message) == ("statement.md", True)


def test_a_name_that_is_not_utf8_is_reported_in_json(tmp_path):
    folder = write(tmp_path / "p", problem(files=skill()))
    open(os.fsencode(folder) + b"/skills/careful/caf\xe9", "wb").close()
    assert [code for _, code in errors_of(folder)[0]] == ["unsafe_path"]


@pytest.mark.parametrize("path", ["../a", "/a", "a\\b", "a//b", "C:/a"])
def test_a_mapping_cannot_point_outside(path, registry):
    with refused("invalid_package") as caught:
        registry.draft(problem() | {path: b"x"})
    assert [error.code for error in caught.value.errors] == ["unsafe_path"]


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=8,
)
WHOLE = campaign(
    problem("a", files={"reference/source.link.json": link()}),
    sealed_problem(structure="BENCHMARK", benchmark={"metric_name": "m", "direction": "maximize"}),
    files=reviewed(),
)
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 200))


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[step], (*path, step))


def check_reported(files):
    report = lint(files_of(files))
    assert report.ok == (report.errors == []) == (report.plan_hash is not None)
    assert all(error.message.encode() for error in report.errors)


@settings(max_examples=ROUNDS)
@given(st.sampled_from(sorted(path for path in WHOLE if path.endswith(".json"))), JSON_VALUES, st.data())
def test_any_value_anywhere_in_a_document_is_reported_or_accepted(path, value, data):
    holder = [json.loads(WHOLE[path])]
    *parents, last = data.draw(st.sampled_from(list(places(holder))[1:]))
    target = holder
    for step in parents:
        target = target[step]
    target[last] = value
    check_reported(WHOLE | {path: json.dumps(holder[0])})


@settings(max_examples=ROUNDS)
@given(
    st.sampled_from(sorted(WHOLE)),
    st.integers(0, 400),
    st.integers(0, 6),
    st.binary(max_size=4) | st.text('{}[]",:&*!|>-?%\\u\n\r\t 0e', max_size=6).map(str.encode),
)
def test_any_damage_to_a_file_is_reported_or_accepted(path, start, length, inserted):
    start %= len(WHOLE[path])
    check_reported(WHOLE | {path: WHOLE[path][:start] + inserted + WHOLE[path][start + length :]})


@settings(max_examples=ROUNDS)
@given(JSON_VALUES)
@example({"a": [1, {"b/~": 2.0}], "": "x"})
def test_accepted_json_reads_as_the_json_module_reads_it_and_has_true_lines(value):
    text = json.dumps(value, indent=1)
    try:
        assert parse_json(text.encode(), hashed=False) == value
    except BadJson as error:
        assert "NaN" in error.message
        return
    for path in list(places(value))[1:]:
        pointer = "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)
        line = text.split("\n")[lines_of(text.encode(), [pointer])[pointer] - 1]
        assert len(line) - len(line.lstrip(" ")) == len(path)
        assert isinstance(path[-1], int) or line.lstrip().startswith(json.dumps(path[-1]))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b'{"a": "x", "a": "x"}', "twice"),
        (b'{"a": "\\u0022\\u0022", "\\u0061": "\\u0022\\u0022"}', "twice"),
        (b'{"a": "\\ud800"}', "surrogate"),
        (b'{"a": "\\udc00 x"}', "surrogate"),
        (b'{"a": "\\ud800\\u0041"}', "surrogate"),
        (b'{"a": "\xed\xa0\x80"}', "surrogate"),
        (b'{"a": "caf\xe9"}', "UTF-8"),
        (b'{"a": "two\nlines"}', "control character"),
        (b'{"a": "x",}', "comma"),
        (b'{"a": "x"} x', "Extra data"),
    ],
)
def test_an_object_that_holds_only_text_is_read_as_strictly_as_any(text, words):
    with pytest.raises(BadJson) as caught:
        parse_json(text)
    assert words in caught.value.message


YAML_WORDS = st.text("aZ09_ \u00e9\u4e2d,.;'()/?!-", max_size=8)
YAML_SIGNS = st.text(':#"&*[{>|%@\t\r\n\x85\xa0\u2028\ufeff', max_size=1)
YAML_LINES = st.tuples(
    st.sampled_from(["name: ", "description: ", "no: ", " "]),
    *(YAML_WORDS, YAML_SIGNS, YAML_WORDS),
    st.sampled_from(["\n", "\r\n"]),
)


@settings(max_examples=ROUNDS)
@given(st.lists(YAML_LINES.map("".join), min_size=1, max_size=2).map("".join))
@example("name: a\nname: 1.10\r\ndescription: It's a - b, (c)!\n")
@example("name: a\n  b\n")
@example("name: a \n")
@example("name: a #b\n")
def test_plain_frontmatter_reads_as_yaml_reads_it(text):
    if fields := plain_fields(text):
        assert fields == yaml.load(text, yaml.BaseLoader)


@pytest.mark.parametrize("name", ["postgresql://ada:hunter2@localhost/team", "dbname=team password=hunter2"])
def test_a_databases_address_is_no_package_and_its_password_is_not_shown(name):
    result = run("lint", name, code=2)
    assert "That is an address" in result.err
    assert "hunter2" not in result.out + result.err

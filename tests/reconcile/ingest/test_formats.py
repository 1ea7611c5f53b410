import datetime
import gzip
import json
import sqlite3
import struct
import sys
import zipfile
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.corpus import (
    FORMATS,
    changes,
    corpus,
    published,
    record,
    rejects_in,
    saved_as,
    statement_of,
    stop_before_batch,
    template,
)
from support.machine import shared
from support.packages import write
from support.running import refused, run
from tfp_cas.reconcile.ingest.position import Place
from tfp_cas.reconcile.ingest.sources import json_array
from tfp_cas.reconcile.ingest.sources.corpus import Corpus
from tfp_cas.reconcile.ingest.values import as_json

RECORDS = [record(1, 'One, "two";\n\tthree\u2028é'), record("007", " 1.10 "), *map(record, range(2, 8))]


def read(source, **options):
    """Each record as a template would write it, or its fault."""
    with Corpus(source, options, twice=False) as opened:
        return [entry.fault or as_json(entry.fields) for _, entry in opened.entries(Place())]


def read_table(data, **options):
    Path("data.csv").write_bytes(data.encode() if isinstance(data, str) else data)
    return [json.loads(each) if each[0] == "{" else each for each in read("data.csv", **options)]


def test_the_same_records_give_the_same_problems_in_every_format(registry):
    folder = template(statement="{{ line }} {{ record }}")
    assert changes(registry.ingest(iter(RECORDS), folder, cursor="python")) == {"create": 8}
    for kind in FORMATS:
        assert changes(registry.ingest(saved_as(kind, RECORDS), folder)) == {"noop": 8}, kind
    parts = [saved_as(kind, [each], "part") for kind, each in zip(FORMATS, RECORDS, strict=True)]
    assert changes(registry.ingest(parts, folder)) == {"noop": 8}


def test_gsm8k_is_the_same_in_every_format(registry):
    source = shared("data/gsm8k/test.jsonl")
    records = [json.loads(line) for line in source.read_bytes().splitlines()]
    registry.init("gsm8k", source=source, seal=["answer"])
    assert changes(registry.ingest(source, "gsm8k")) == {"create": 1319}
    for kind in ("csv", "json", "parquet", "folder"):
        assert changes(registry.ingest(saved_as(kind, records), "gsm8k")) == {"noop": 1319}


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_resumes_grows_and_notices_an_edit(registry, monkeypatch, kind):
    file, folder = saved_as(kind, RECORDS[:6]), template()
    stop_before_batch(monkeypatch, 3)
    with pytest.raises(KeyboardInterrupt):
        registry.ingest(file, folder, batch=2)
    report = registry.ingest(saved_as(kind, RECORDS), folder)
    assert (report.resumed_after, changes(report)) == (4, {"create": 4})
    with refused("stale_cursor"):
        registry.ingest(saved_as(kind, [record(1, "Other."), *RECORDS[1:]]), folder)


def test_several_sources_share_a_cursor(registry, store):
    folder, first = template(), saved_as("csv", RECORDS[:2])
    empty, last = corpus(name="empty.jsonl"), corpus(record(1, "Again."), record(9))
    registry.ingest([first], folder)
    report = registry.ingest([first, empty, last], folder)
    assert (report.resumed_after, changes(report)) == (2, {"create": 1})
    (reject,) = rejects_in(store)
    assert (reject["source"], reject["line"]) == ("data.jsonl", 1) and "Line 2 of data.csv has" in reject["reason"]
    assert registry.ingest([first, empty, last], folder).records == 0
    for sources in ([first], [first, last, empty], [saved_as("csv", RECORDS[:3]), empty, last]):
        with refused("stale_cursor"):
            registry.ingest(sources, folder)


CLEAN = 'id,text\n007,"a, b"\n2,é\n'
SAVED_TABLES = {
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": "id;text\n007;a, b\n2;é",
    "tabs": "id\ttext\n007\ta, b\n2\té\n",
    "empty rows": "\n,\n" + CLEAN.replace("\n", "\n\n , \n"),
    "spaced names": CLEAN.replace("id,text", " id , text "),
    "spaced cells": 'id, text\n007, "a, b"\n2, é\n',
    "titles": "My corpus,\nSecond line\n\n" + CLEAN,
    "title with a comma": "Corpus, 2030\nid;text\n007;a, b\n2;é\n",
    "excel's hint": "sep=;\nid;text\n007;a, b\n2;é\n",
    "padding": CLEAN.replace("\n", ",,\n"),
}


@pytest.mark.parametrize("text", SAVED_TABLES.values(), ids=SAVED_TABLES)
def test_tables_as_people_save_them(text):
    assert read_table(text) == [{"id": "007", "text": "a, b"}, {"id": "2", "text": "é"}]


def test_a_file_named_tsv_has_tabs_unless_it_plainly_has_not():
    Path("commas.tsv").write_text(CLEAN)
    Path("one.tsv").write_text("text\na, b\nc, d\n")
    assert list(map(json.loads, read("commas.tsv"))) == read_table(CLEAN)
    assert read("one.tsv") == ['{"text": "a, b"}', '{"text": "c, d"}']


def test_tables_that_could_be_misread():
    assert read_table("q\na; b\nc\nd\n") == [{"q": "a; b"}, {"q": "c"}, {"q": "d"}]
    assert read_table("id,q\n1,a;b\n2,c;d\n")[0] == {"id": "1", "q": "a;b"}
    assert read_table(",q\n0,a\n1,b\n")[0] == {"column_1": "0", "q": "a"}
    assert read_table(f"id,q\n1,{'x' * (1 << 20)}\n") == [{"id": "1", "q": "x" * (1 << 20)}]
    assert read_table("") == read_table("id,q\n") == []
    assert "repeats the header" in read_table("id,q\n1,a\nid,q\n2,b\n")[1]
    assert "has 3 cells" in read_table("id,q\n1,a\n2,b,c\n")[1]


AMBIGUOUS = {
    "encoding": ("a,b\n1,2\n3,é\n".encode("cp1252"), "line 3: This is not UTF-8", {"encoding": "cp1252"}),
    "utf-16": ("a\tb\n1\t2\n".encode("utf-16"), "line 1: This holds a NUL", {"encoding": "utf-16"}),
    "same name": ("a,a\n1,2\n", "line 1: Columns 1 and 2", {"header_line": 1, "columns": ["a", "b"]}),
    "delimiter": ("a;b,c\n1;2,3\n", "line 1: Both ',' and ';'", {"delimiter": ";"}),
    "quotes": ('a,b\n1,2\n3,"x\n4,y\n', "line 3: The row's quotes", {"no_quotes": True}),
    "short row": ("a,b,c\n1,2\n", "Line 2: The row has 2 cells", {"pad_rows": True}),
    "preamble": ("By,me\na,b,c\n1,2,3\n", "Line 2: The row has 3 cells", {"header_line": 2}),
}


@pytest.mark.parametrize(("data", "cause", "options"), AMBIGUOUS.values(), ids=AMBIGUOUS)
def test_an_ambiguous_table_names_the_option_that_settles_it(registry, data, cause, options):
    assert read_table(data, **options)[0]["a"] == "1"
    with refused("invalid_package") as caught:
        registry.ingest("data.csv", template(problem='{"slug": {{ a }}, "title": "T", "summary": "S"}'), batch=1)
    assert cause in caught.value.message and published(registry) == {}
    assert all(f"--{name.replace('_', '-')}" in caught.value.message for name in options)


def test_a_table_with_no_header_from_a_pipe(registry):
    run("ingest", "-", "--campaign", template(), "--cursor", "c", "--columns", "id,text", input=b"a,One\nb,Two\n")
    assert statement_of(registry, "a") == "One\n"


def test_altered_gzip_data_from_a_pipe_publishes_nothing(registry):
    data = gzip.compress(corpus(*map(record, range(300))).read_bytes(), 0).replace(b"Solve 0", b"Salve 0")
    run("ingest", "-", "--campaign", template(), "--cursor", "c", "--batch", 1, input=data, code=1)
    assert published(registry) == {}


def test_an_option_for_tables_leaves_json_lines_alone():
    assert len(read([saved_as("csv", RECORDS), saved_as("jsonl", RECORDS)], delimiter=",")) == 16


def test_the_csv_spectrum():
    files = sorted(shared("data/csv/csvs").iterdir())
    for file in files:
        assert list(map(json.loads, read(file))) == json.loads(shared(f"data/csv/json/{file.stem}.json").read_bytes())
    assert files


@pytest.mark.parametrize("window", [1, 3, 1 << 20])
def test_a_json_array_is_read_the_same_through_any_window(monkeypatch, window):
    monkeypatch.setattr(json_array, "CHUNK_BYTES", window)
    Path("a.json").write_bytes('\ufeff [{"é": 1.10},\n1e+50, {"a": 1, "a": 2}, {"b": NaN},{"c": "]"}\n]\n'.encode())
    first, number, twice, nan, last = read("a.json")
    assert (first, last) == ('{"é": 1.10}', '{"c": "]"}')
    assert "not an object" in number and "same key twice" in twice and "no NaN" in nan


@pytest.mark.parametrize("end", [b"", b",]", b",{", b"] []", b' {"id": "b"}]', b', {"a": "\xe9"}]'])
def test_a_broken_json_array_publishes_nothing(registry, end):
    Path("a.json").write_bytes(b'[{"id": "a", "text": "A"}\n' + end)
    with refused("invalid_package") as caught:
        registry.ingest("a.json", template(), batch=1)
    assert "a.json, line 2: " in caught.value.message and published(registry) == {}


def test_json_lines_may_be_named_json():
    assert len(read(corpus(record(1), record(2), name="a.json"))) == 2


PARQUET_VALUES = [
    (pa.array([1_000_000_001], pa.timestamp("ns")), '"1970-01-01T00:00:01.000000001"'),
    (pa.array([10_000], pa.timestamp("ms", "Asia/Tokyo")), '"1970-01-01T00:00:10Z"'),
    (pa.array([datetime.date(2030, 1, 2)]), '"2030-01-02"'),
    (pa.array([datetime.time(3, 40)]), '"03:40:00"'),
    (pa.array([-1500], pa.duration("ms")), '"-PT1.5S"'),
    (pa.array([Decimal("12345678901234567890.10")]), "12345678901234567890.10"),
    (pa.array([[1.1, None]], pa.list_(pa.float32())), "[1.1, null]"),
    (
        pa.array([[(1, {"b": Decimal("1.0")})]], pa.map_(pa.int8(), pa.struct({"b": pa.decimal128(3, 1)}))),
        '{"1": {"b": 1.0}}',
    ),
    (pa.array([[None, [1], []]]), "[null, [1], []]"),
    (pa.array(["a"]).dictionary_encode(), '"a"'),
    (pa.array([1.1]).cast(pa.float16()), "1.1"),
    (pa.array([[("a", 1), ("a", 2)]], pa.map_(pa.string(), pa.int8())), '{"a": 2}'),
    (pa.array([["a"]], pa.large_list(pa.large_string())), '["a"]'),
    (pa.array([bytes(16)], pa.uuid()), '"00000000-0000-0000-0000-000000000000"'),
    (pa.array(["[1.10]"], pa.json_()), '"[1.10]"'),
    (pa.array([1], pa.opaque(pa.timestamp("ns"), "a", "b")), '"1970-01-01T00:00:00.000000001"'),
]


@pytest.mark.parametrize(("column", "written"), PARQUET_VALUES)
def test_parquet_values(column, written):
    pq.write_table(pa.table({"v": pa.concat_arrays([pa.nulls(1, column.type), column])}), "a.parquet")
    assert read("a.parquet") == ['{"v": null}', f'{{"v": {written}}}']


def test_sparks_times_keep_their_years_and_their_nanoseconds():
    far = pa.array([[datetime.datetime.fromisoformat(each)] for each in ("9999-12-31", "1500-01-01")])
    table = pa.table({"far": far, "fine": pa.array([1, None], pa.timestamp("ns"))})
    pq.write_table(table, "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert read("a.parquet") == [
        '{"far": ["9999-12-31T00:00:00"], "fine": "1970-01-01T00:00:00.000000001"}',
        '{"far": ["1500-01-01T00:00:00"], "fine": null}',
    ]


@pytest.mark.parametrize(
    "column",
    [
        pa.array([None, 2**62, None], pa.timestamp("ms")),
        pa.array([None, b"\xff", None]).view(pa.string()),
        pa.array([None, [(float("nan"), 1)], None], pa.map_(pa.float64(), pa.int8())),
        pa.array([None, float("nan"), None]),
    ],
)
def test_a_parquet_value_that_cannot_be_written_rejects_only_its_row(registry, store, column):
    pq.write_table(pa.table({"id": ["a", "b", "c"], "v": column}), "a.parquet")
    assert changes(registry.ingest("a.parquet", template(statement="{{ record }}"))) == {"create": 2}
    assert [each["line"] for each in rejects_in(store)] == [2]


@pytest.mark.parametrize(
    ("value", "converted_type", "written"),
    [(b"RED", 4, "RED"), (struct.pack("<III", 1, 2, 3500), 21, "P1M2DT3.5S")],
    ids=["ENUM", "INTERVAL"],
)
def test_parquet_types_that_pyarrow_gives_as_bytes(value, converted_type, written):
    column = pa.array([value], pa.binary(12 if converted_type == 21 else -1))
    pq.write_table(pa.table({"before": [{"a": 1, "b": [2]}], "v": column}), "a.parquet", store_schema=False)
    # pyarrow cannot write these, so add the type to the column's entry in the footer, which is in Thrift.
    data, added = Path("a.parquet").read_bytes(), bytes([0x25, converted_type * 2])
    (length,) = struct.unpack("<I", data[-8:-4])
    data = data[:-8].replace(b"\x18\x01v\x00", b"\x18\x01v" + added + b"\x00", 1)
    Path("a.parquet").write_bytes(data + struct.pack("<I", length + len(added)) + b"PAR1")
    assert json.loads(*read("a.parquet"))["v"] == written


def test_a_large_value_that_rows_repeat_is_not_unpacked_for_all_at_once():
    column = pa.DictionaryArray.from_arrays([0] * 300, ["x" * (1 << 20)])
    pq.write_table(pa.table({"v": column}), "a.parquet", store_schema=False)
    before = pa.total_allocated_bytes()
    with Corpus("a.parquet", {}, twice=False) as opened:
        entries = opened.entries(Place())
        next(entries)
        assert pa.total_allocated_bytes() - before < 32 << 20


def test_parquet_that_cannot_be_read(monkeypatch):
    file = saved_as("parquet", RECORDS)
    file.write_bytes(file.read_bytes()[:-20])
    with refused("invalid_package"):
        read(file)
    monkeypatch.delitem(sys.modules, "tfp_cas.reconcile.ingest.sources.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with refused("usage") as caught:
        read(file)
    assert "pip install 'tfp-cas[parquet]'" in caught.value.message


def test_a_folder(registry, store):
    files = {"b/c.d.txt": "\ufeffText", "b.json": {"file": 1}, "z.png": b"\x89\0", ".DS_Store": "x", "y.json": "{"}
    write(Path("data"), files)
    Path("data/link").symlink_to("b.json")
    problem = '{"slug": {{ file.path | slug }}, "title": "T", "summary": "S"}'
    statement = "{{ [line, file.parent, file.stem, file.suffix, file.text | default(0), record] }}"
    registry.ingest(
        "data", template(problem=problem, statement=statement, extra={"reference/source.bin.j2": "{{ file.bytes }}\n"})
    )
    assert statement_of(registry, "b-c-d-txt") == '[1, "b", "c.d", ".txt", "Text", {}]'
    assert statement_of(registry, "b-json").endswith('{"file": 1}]')
    assert statement_of(registry, "z-png") == '[5, "", "z", ".png", 0, {}]'
    assert run("cat", registry.show("z-png").revision.verifier_input_bindings[0].content_hash).raw == b"\x89\0"
    assert [each["path"] for each in rejects_in(store)] == ["link", "y.json"]


def test_an_iterable(registry):
    folder = template()
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        query = "SELECT 'a' AS id, 'One' AS text UNION ALL SELECT 'b', 'Two'"
        with refused("usage"):
            registry.ingest(database.execute(query), folder)
        shown = registry.ingest(database.execute(query), folder, cursor="q", dry_run=True)
        assert changes(registry.ingest(database.execute(query), folder, cursor="q", expect=shown.diff_id)) == {
            "create": 2
        }
        assert registry.ingest(database.execute(query), folder, cursor="q").resumed_after == 2
    good, *bad = read([{"a": (Decimal("1.10"), datetime.date(2030, 1, 2))}, {"a": {1}}, {"a": object()}, 5])
    assert good == '{"a": [1.10, "2030-01-02"]}'
    assert [each.split(".")[0] for each in bad] == ["A value is a set", "A value is a object", "The record is a int"]


def test_other_kinds_of_file_are_named():
    with zipfile.ZipFile("book.csv", "w") as workbook:
        workbook.writestr("[Content_Types].xml", "")
    write(
        Path(), {"a.csv": "version https://git-lfs.github.com/spec/v1\n", "b.csv": "<!DOCTYPE html>", "c.yaml": "a: 1"}
    )
    saved_as("parquet", RECORDS).rename("data")
    kinds = {"book.csv": "Excel", "a.csv": "Git LFS", "b.csv": "web page", "c.yaml": "YAML", "data": "--format parquet"}
    for name, kind in kinds.items():
        with refused("invalid_package") as caught:
            read(name)
        assert kind in caught.value.message
    assert len(read("data", format="parquet")) == 8


@pytest.mark.parametrize(
    ("row", "place"), [("Total,,6", 3), (",Grand total:,6.0", 3), (",,kg", 0), ("no.,name,(kg)", 0)]
)
def test_a_row_of_totals_or_units_is_rejected_unless_it_is_asked_for(row, place):
    rows = ["1,total,1", "2,b,2", "3,c,3"]
    records = read_table("\n".join(["id,text,mass", *rows]))
    rows.insert(place, row)
    found = read_table(text := "\n".join(["id,text,mass", *rows]))
    assert "--all-rows" in found.pop(place) and found == records
    assert list(read_table(text, all_rows=True)[place].values()) == row.split(",")


def test_rows_that_only_resemble_totals_or_units_are_records():
    found = read_table("word,id,answer\nfirst,1,Paris\ntotal,2,all of it\nthird,3,3\nlast,4,4\n")
    assert [each["id"] for each in found] == ["1", "2", "3", "4"]


def test_a_space_after_the_delimiter_may_be_missing_before_a_quoted_cell():
    found = read_table('id, text, answer\n1,"a, b", 4\n2, c, 5\n')
    assert found == [{"id": "1", "text": "a, b", "answer": "4"}, {"id": "2", "text": "c", "answer": "5"}]


def test_a_first_record_is_not_lost_as_the_header():
    text = "1,a\n2,b\n3,c\n4,d\n"
    with refused("invalid_package"):
        read_table(text)
    assert [each["id"] for each in read_table(text, columns=["id", "text"])] == ["1", "2", "3", "4"]
    assert len(read_table(text, header_line=1)) == 3


HEADERLESS = [
    "France,Paris\nSpain,Madrid\nItaly,Rome\n",
    "cat,chat\ndog,chien\n",
    "Is the sky blue?,yes\nName a colour.,Red\n",
    "good film,positive\nA dull one.,negative\nI loved it!,positive\n",
    "One question\nAnother question\n",
]


@pytest.mark.parametrize("text", HEADERLESS)
def test_a_first_record_of_text_is_not_lost_where_no_column_is_named(registry, text):
    Path("data.csv").write_text(text)
    folder = template(problem='{"slug": {{ "p" ~ line }}, "title": "T", "summary": "S"}', statement="{{ record }}")
    for run_it in (lambda: registry.init("set", source="data.csv"), lambda: registry.ingest("data.csv", folder)):
        with refused("invalid_package") as caught:
            run_it()
        assert "--columns" in caught.value.message and "--header-line 1" in caught.value.message
    assert registry.ingest("data.csv", folder, columns=["a", "b"], pad_rows=True).records == text.count("\n")


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("country,capital", {}),
        ("Question,Reply", {}),
        ("Word,Rhyme", {}),
        ("Home country,Seat", {}),
        ("Country,Capital", {"header_line": 1}),
        ("Land,Sitz", {"seal": ["Sitz"]}),
    ],
)
def test_a_header_of_text_is_known_by_its_look_or_by_being_named(registry, header, options):
    Path("data.csv").write_text(f"{header}\nSpain,Madrid\nItaly,Rome\n")
    registry.init("set", source="data.csv", **options)
    assert registry.ingest("data.csv", "set", dry_run=True).records == 2

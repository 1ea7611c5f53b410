import gc
import gzip
import os
import shutil
import subprocess
import tracemalloc
from pathlib import Path

import pytest

from support.corpus import append, changes, corpus, lines, published, record, rejects_in, statement_of, template
from support.machine import REPOSITORY, program, shared
from support.packages import campaign, contract, problem, skill, write
from support.running import refused, run
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.ingest import ingesting


def test_gsm8k_is_ingested_grown_and_resumed(registry):
    whole = shared("data/gsm8k/test.jsonl").read_bytes()
    command = ("ingest", "test.jsonl", "--campaign", REPOSITORY / "examples/ingest-questions", "--json")
    Path("test.jsonl").write_bytes(b"".join(whole.splitlines(keepends=True)[:1100]))
    assert run(*command).json["counts"]["create"] == 1100
    Path("test.jsonl").write_bytes(whole)
    grown = run(*command).json
    assert (grown["resumed_after"], grown["counts"]["create"], grown["rejected"]) == (1100, 219, 0)
    assert run(*command).json["records"] == 0
    assert len(published(registry)) == 1319
    assert statement_of(registry, "question-1").startswith("Janet\u2019s ducks lay 16 eggs")


def test_a_cursor_from_format_1_goes_on_and_knows_what_is_absent():
    subprocess.run([program("tar"), "-xf", REPOSITORY / "tests/fixtures/format-1.tar.xz"], check=True)
    file = Path("generator/records.jsonl")
    append(file, lines({"name": "first"}, {"name": "second"}))
    with Registry("store") as registry:
        report = registry.ingest(file, "generator")
        assert (report.resumed_after, changes(report), report.rejected_in_all) == (2, {"create": 1, "noop": 1}, 1)
        file.write_bytes(lines({"name": "second"}))
        assert registry.ingest(file, "generator", restart=True).absent == ["first"]


def test_it_publishes_what_draft_would(registry):
    root = contract(slots=["source"]) | skill()
    folder = template(root=root, extra={"reference/source.txt.j2": "{{ id }}"})
    registry.ingest(corpus(record(1), record(2)), folder)
    problems = [problem(f"p{n}", f"Solve {n}.\n", {"reference/source.txt": f"p{n}"}, title="A title") for n in (1, 2)]
    assert changes(registry.draft(campaign(*problems, files=root))) == {"noop": 2}


def test_a_run_with_nothing_new_logs_nothing(registry):
    file, folder = corpus(record(1), record(2), record(3)), template()
    registry.ingest(file, folder, batch=2)
    assert registry.ingest(file, folder).records == 0
    assert [each.details["counts"]["create"] for each in registry.log().operations] == [1, 2]


def test_the_default_cursor_follows_the_two_paths(registry, monkeypatch):
    Path("work").mkdir()
    first = registry.ingest(corpus(record(1), name="work/data.jsonl"), template("work/campaign"))
    assert first.cursor == "maths:../data.jsonl"
    os.rename("work", "moved")
    monkeypatch.chdir("moved/campaign")
    assert registry.ingest("../data.jsonl", ".").resumed_after == 1


def test_the_default_cursor_is_the_same_from_any_working_folder(store, tmp_path, monkeypatch):
    corpus(record(1)), template()
    Path("deep/er").mkdir(parents=True)
    Path("deep/link").symlink_to(tmp_path)
    for folder, way in ((".", ""), ("deep/er", "../../"), ("deep", "link/"), ("campaign", f"{tmp_path}/")):
        monkeypatch.chdir(tmp_path / folder)
        report = run("ingest", f"{way}data.jsonl", "--campaign", f"{way}campaign/", "--json").json
        assert (report["cursor"], report["records"]) == ("maths:../data.jsonl", int(folder == "."))
    assert "1 create; last line 1; cursor maths:../data.jsonl\n" in run("log").out


@pytest.mark.parametrize("file", ["-", "/dev/stdin", "/dev/fd/63", "/proc/self/fd/11"])
def test_a_stream_needs_a_named_cursor(registry, file):
    with refused("usage"):
        registry.ingest(file, template())


EDITS = {
    "record": ("data.jsonl", lines(record(1, "Solve I."), record(2)), {"revise": 1, "noop": 1}),
    "shorter": ("data.jsonl", lines(record(1)), {"noop": 1}),
    "template": ("campaign/template/statement.md.j2", "{{ text }}!\n", {"revise": 2}),
    "campaign": ("campaign/campaign.json", {"slug": "maths", "title": "New", "summary": "Sums."}, {"noop": 2}),
    "mechanism": ("campaign/skills/careful/SKILL.md", skill()["skills/careful/SKILL.md"], {"revise": 2}),
}


@pytest.mark.parametrize(("path", "content", "counts"), EDITS.values(), ids=EDITS)
def test_an_edit_stops_until_a_restart(registry, path, content, counts):
    file, folder = corpus(record(1), record(2)), template()
    registry.ingest(file, folder)
    before = registry.log()
    write(Path(), {path: content})
    with refused("stale_cursor"):
        registry.ingest(file, folder)
    rehearsed = registry.ingest(file, folder, dry_run=True)
    assert (changes(rehearsed), bool(rehearsed.needs_restart), registry.log()) == (counts, True, before)
    assert changes(registry.ingest(file, folder, restart=True)) == counts
    assert registry.ingest(file, folder).records == 0


@pytest.mark.parametrize("batch", [1, 2, 1000])
def test_a_new_cursor_stops_just_before_it_revises(registry, batch):
    folder = template()
    registry.ingest(corpus(record(1), record(3)), folder)
    other = corpus(record(1), b"broken", record(2), record(3, "Other."), record(4), b"broken", name="other.jsonl")
    assert "Line 4 would revise p3" in registry.ingest(other, folder, dry_run=True).needs_restart
    for _ in range(2):
        with refused("stale_cursor") as caught:
            registry.ingest(other, folder, batch=batch)
        assert "Line 4 would revise p3" in caught.value.message
        assert (list(published(registry)), statement_of(registry, "p3")) == (["p1", "p2", "p3"], "Solve 3.\n")
    report = registry.ingest(other, folder, batch=batch, restart=True)
    assert (changes(report), report.rejected_in_all) == ({"create": 1, "revise": 1, "noop": 2}, 2)


def test_a_generators_cursor_is_not_taken_over(registry):
    registry.set_cursor("feed", {"page": 3})
    with refused("stale_cursor"):
        registry.ingest(corpus(record(1)), template(), cursor="feed")
    assert registry.cursor("feed") == {"page": 3}


def test_a_cursor_set_back_by_hand_doubles_nothing(registry, store):
    file, folder = corpus(record(1)), template()
    registry.ingest(file, folder, cursor="c")
    earlier = registry.cursor("c")
    append(file, lines(b"broken", record(2)))
    registry.ingest(file, folder, cursor="c")
    registry.set_cursor("c", earlier)
    assert changes(registry.ingest(file, folder, cursor="c")) == {"noop": 1}
    assert [each["line"] for each in rejects_in(store)] == [2]


def test_of_two_workers_one_is_stale(registry, store):
    file, folder = corpus(record(1), record(2)), template()

    def overtake(*_):
        registry.ingest(file, folder)

    with Registry.open(store, progress=overtake) as slower, refused("stale_cursor"):
        slower.ingest(file, folder)
    assert len(registry.log().operations) == 1


def test_a_last_line_that_does_not_parse_waits(registry, store):
    file, folder, whole = corpus(record(1)), template(), lines(record(2))
    append(file, whole[:9])
    report = registry.ingest(file, folder)
    assert (report.error.code, report.rejected, rejects_in(store)) == ("check_failed", 0, [])
    assert "cut short: line 2" in report.error.message
    append(file, whole[9:])
    report = registry.ingest(file, folder)
    assert (report.ok, changes(report)) == (True, {"create": 1})


def test_a_last_line_with_no_newline_may_get_one_but_not_grow(registry, store):
    file, folder, first = corpus(), template(), lines(record(1))[:-1]
    file.write_bytes(first)
    assert registry.ingest(file, folder).ok
    file.write_bytes(first + lines(record(2)))
    with refused("stale_cursor"):
        registry.ingest(file, folder)
    file.write_bytes(first + b"\r\n" + lines(b"broken", record(2)))
    assert changes(registry.ingest(file, folder)) == {"create": 1}
    assert [each["line"] for each in rejects_in(store)] == [2]


def test_a_truncated_gzip_keeps_its_whole_lines(registry):
    packed, file, folder = gzip.compress(lines(*map(record, range(300))), 0), Path("data.jsonl.gz"), template()
    file.write_bytes(packed[: len(packed) // 2])
    report = registry.ingest(file, folder, batch=50)
    kept = packed[15 : len(packed) // 2].count(b"\n")
    assert (len(published(registry)), report.error.code, report.rejected) == (kept, "check_failed", 0)
    assert f"ends after line {kept}" in report.error.message
    file.write_bytes(packed + gzip.compress(lines(record(300))))
    assert changes(registry.ingest(file, folder)) == {"create": 301 - kept}


def test_a_gzip_with_a_wrong_checksum_publishes_nothing(registry):
    Path("data.gz").write_bytes(gzip.compress(lines(record(1), record(2)), 0).replace(b"Solve 1", b"Solve 7"))
    with refused("check_failed"):
        registry.ingest("data.gz", template(), batch=1)
    assert published(registry) == {}


def test_stdin_needs_a_cursor_and_resumes_the_same_stream():
    command = ("ingest", "-", "--campaign", template(), "--json")
    assert run(*command, input=lines(record(1)), code=2).json["error"]["code"] == "usage"
    command += ("--cursor", "feed")
    assert run(*command, input=lines(record(1))).json["counts"]["create"] == 1
    grown = gzip.compress(lines(record(1), record(2, "Old."), record(2)))
    report = run(*command, "--on-repeat", "last", input=grown).json
    assert (report["resumed_after"], report["superseded"], report["counts"]["create"]) == (1, 1, 1)
    assert run(*command, input=lines(record(2, "New.")), code=5).json["error"]["code"] == "stale_cursor"
    assert run(*command, "--dry-run", input=lines(record(2, "New."))).json["counts"]["revise"] == 1


def test_a_dry_run_makes_no_store_and_knows_the_slugs_seen(store):
    file, folder = corpus(record(1), record(1, "Again.")), template()
    assert run("ingest", file, "--campaign", folder, "--dry-run", "--batch", 1, "--json", code=1).json["rejected"] == 1
    assert not store.exists()
    run("ingest", file, "--campaign", folder, code=1)
    append(file, lines(record(1, "And again."), record(2)))
    shown = run("ingest", file, "--campaign", folder, "--dry-run", code=1).out
    assert "rejected line 3 [repeated_slug]" in shown
    assert "Would publish: 1 create, 0 revise, 0 update, 0 noop, 0 conflict, 1 rejected" in shown
    assert len(rejects_in(store)) == 1


def test_memory_holds_one_batch_which_large_records_close_early(registry, monkeypatch):
    monkeypatch.setattr(ingesting, "BATCH_MAX_BYTES", 1 << 20)
    file, folder = corpus(*(record(n, f"{n:03}" * 100_000) for n in range(60))), template()
    # A long run makes too few objects to wake the cycle collector.
    gc.disable()
    tracemalloc.start()
    try:
        registry.ingest(file, folder)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        gc.enable()
    assert [each.details["counts"]["create"] for each in registry.log().operations] == [2] * 30
    assert peak < file.stat().st_size / 2


def test_a_copied_file_of_any_size_is_shared(registry):
    data = bytes(range(256)) * (36 << 10)
    folder = template(extra={"reference/source.bin": data})
    assert registry.ingest(corpus(record(1), record(2)), folder).ok
    shutil.rmtree(folder)
    (binding,) = registry.show("p2").revision.verifier_input_bindings
    assert run("cat", binding.content_hash).raw == data


def test_progress_has_a_rate_and_a_total(store):
    file, calls = corpus(record(1)), []
    with Registry.open(store, progress=lambda *call: calls.append(call)) as registry:
        registry.ingest(file, template())
    doing, done, total = calls[0]
    assert doing.startswith("Ingesting: record 1, ") and doing.endswith("/s")
    assert 0 < done < total == file.stat().st_size

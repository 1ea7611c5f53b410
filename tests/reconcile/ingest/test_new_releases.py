"""Reading a corpus's new release as a diff, and publishing exactly what was read."""

from pathlib import Path

import pytest

from support.corpus import append, changes, corpus, lines, published, record, statement_of, stop_before_batch, template
from support.packages import campaign, contract, problem, skill, write
from support.running import refused, run

ROOT = contract(slots=["source"])


@pytest.fixture
def release(registry):
    """p1 is gone, p2 to p4 have the same edit, p5 is unchanged, and p7 has the task of p6."""
    folder = template()
    registry.ingest(corpus(*(record(n, f"Solve {n}.\nBe brief.") for n in range(1, 6))), folder)
    edited = [record(n, f"Solve {n}.\nBe exact.") for n in (4, 3, 2)]
    return corpus(*edited, record(5, "Solve 5.\nBe brief."), record(6), record(7, "Solve 6.")), folder


def test_a_dry_run_is_a_diff_whatever_the_batch_size(registry, release):
    reports = [registry.ingest(*release, dry_run=True, batch=batch) for batch in (1, 2, 1000)]
    for report in reports:
        (cause,) = report.causes
        changed = [(line.op, line.text) for line in cause.delta.lines if line.op != " "]
        assert (cause.count, changed) == (3, [("-", "Be brief."), ("+", "Be exact.")])
        assert [each.action for each in report.reconciliation.problems] == [*["revise"] * 3, "noop", "create", "create"]
        assert [(each.slug, each.of) for each in report.reconciliation.warnings] == [("p7", "p6")]
        assert (report.absent, report.diff_id) == (["p1"], reports[0].diff_id)
    assert registry.ingest(*release, dry_run=True, problem="p3").problem.slug == "p3"


def test_every_format_of_the_diff_shows_lines_absences_and_the_id(registry, release):
    command, diff_id = ("ingest", release[0], "--campaign", release[1]), registry.ingest(*release, dry_run=True).diff_id
    text, markdown = run(*command, "--dry-run", "--html", "page.html").out, run(*command, "--dry-run", "--markdown").out
    for shown in (text, markdown, Path("page.html").read_text()):
        assert "exact" in shown and "absent" in shown and "p1" in shown and f"--restart --expect {diff_id}" in shown
        assert "tfp-cas draft" not in shown
    run(*command, "--markdown", code=2)
    assert "p7 has the same task as p6" in run(*command, "--restart", "--expect", diff_id).out


def test_absent_survives_restarts_until_it_is_archived(registry, release):
    file, folder = release
    registry.draft(campaign(problem("by-hand"), files=ROOT))
    assert registry.ingest(file, folder, restart=True).absent == ["p1"]
    assert registry.ingest(file, folder).absent == registry.ingest(file, folder, dry_run=True).absent == ["p1"]
    assert len(registry.ingest(corpus(), folder, restart=True).absent) == 7
    # A record that is rejected is not gone.
    corpus(record(5), {"id": "p6"}, record(7))
    assert registry.ingest(file, folder, restart=True, batch=1).absent == ["p1", "p2", "p3", "p4"]
    registry.archive("p2")
    append(file, lines(record(3)))
    assert registry.ingest(file, folder).absent == ["p1", "p4"]
    append(file, b'{"id": "p4", "te')
    assert registry.ingest(file, folder).absent is None


MEANWHILE = {
    "record": ("stale_plan_hash", lambda _: append(Path("data.jsonl"), lines(record(8)))),
    "skill": ("stale_plan_hash", lambda _: write(Path("campaign"), skill())),
    "problem": ("stale_server_state", lambda each: each.draft(campaign(problem("p5", "Fixed.\n"), files=ROOT))),
    "new slug": ("stale_server_state", lambda each: each.draft(problem("p7"))),
    "listing": ("stale_server_state", lambda each: each.visibility("maths", "unlisted", campaign=True)),
}


@pytest.mark.parametrize(("code", "change"), MEANWHILE.values(), ids=MEANWHILE)
def test_expect_publishes_nothing_once_anything_has_changed(registry, release, code, change):
    diff_id = registry.ingest(*release, dry_run=True).diff_id
    change(registry)
    before = registry.log()
    with refused(code):
        registry.ingest(*release, restart=True, expect=diff_id, batch=1)
    assert registry.log() == before


@pytest.mark.parametrize("name", ["record", "problem", "new slug", "listing"])
def test_expect_stops_at_the_batch_that_a_later_change_reaches(registry, release, monkeypatch, name):
    (code, change), diff_id = MEANWHILE[name], registry.ingest(*release, dry_run=True).diff_id
    stop_before_batch(monkeypatch, 2, lambda: change(registry))
    with refused(code):
        registry.ingest(*release, restart=True, expect=diff_id, batch=2)
    assert "exact" in statement_of(registry, "p3") and "p8" not in published(registry)
    assert name != "problem" or statement_of(registry, "p5") == "Fixed.\n"


def test_expect_resumes_under_its_id(registry, release, monkeypatch):
    diff_id = registry.ingest(*release, dry_run=True).diff_id
    with refused("stale_cursor"):
        registry.ingest(*release, expect=diff_id)
    stop_before_batch(monkeypatch, 2)
    with pytest.raises(KeyboardInterrupt):
        registry.ingest(*release, restart=True, expect=diff_id, batch=2)
    registry.draft(problem("unrelated"))
    report = registry.ingest(*release, restart=True, expect=diff_id)
    assert (report.resumed_after, changes(report)) == (2, {"revise": 1, "noop": 1, "create": 2})
    assert registry.ingest(*release, restart=True, expect=diff_id).records == 0


def test_a_dry_run_that_must_restart_shows_the_whole_restart(registry):
    file, folder = corpus(record(1)), template()
    registry.ingest(file, folder)
    registry.draft(campaign(problem("p2", "By hand.\n"), files=ROOT))
    append(file, lines(record(2)))
    shown = registry.ingest(file, folder, dry_run=True)
    assert shown.needs_restart and changes(shown) == {"noop": 1, "revise": 1}
    assert changes(registry.ingest(file, folder, restart=True, expect=shown.diff_id)) == changes(shown)


def test_nothing_is_absent_while_a_broken_record_could_be_its_own(registry, release):
    folder = release[1]
    file = corpus(record(1))
    append(file, b'{"id": "p2", "te\n' + lines(record(3), record(4)))
    for options in ({"dry_run": True}, {"restart": True, "batch": 1}, {}):
        report = registry.ingest(file, folder, **options)
        assert (report.absent, report.possibly_absent) == (None, ["p2", "p5"])
    assert "(p2, p5)" in run("ingest", file, "--campaign", folder).out
    assert registry.ingest(corpus(*map(record, range(1, 5))), folder, restart=True).absent == ["p5"]

"""`ingest` through a server, against the same ingest into a store on disk."""

import json
from pathlib import Path

import msgspec
import pytest

from support.packages import problem, reviewed
from support.raw_store import large
from support.running import refused
from support.serving import serving
from tfp_cas.cas.large_objects import LargeFiles
from tfp_cas.reconcile import CursorMove, Registry
from tfp_cas.reconcile.api import remote_registry


@pytest.fixture
def both(either_store, tmp_path, monkeypatch):
    """A connection and a store on disk, each empty and each used as ada."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with serving(either_store) as server, Registry.open("local") as operator:
        operator.grant("ada", "author")
        token = server.client("ada", "author").token
        with Registry.connect(server.url, token=token) as team, operator.as_user("ada") as local:
            yield team, local


def corpus(*answers, first=0):
    lines = [
        json.dumps({"id": number, "question": f"Question {number}?", "answer": each})
        for number, each in enumerate(answers, first)
    ]
    with Path("data.jsonl").open("a" if first else "w") as file:
        file.writelines(f"{line}\n" if answer else "not JSON\n" for line, answer in zip(lines, answers, strict=True))


def same(both, expect=(None, None), **options):
    """Run one ingest on both, and hold them to the same report and the same rejects.

    The second half of a diff id covers the times of earlier publications, so it differs between the two.
    """
    reports = [each.ingest("data.jsonl", "quiz", expect=one, **options) for each, one in zip(both, expect, strict=True)]
    remote, local = (
        msgspec.to_builtins(each)
        | {
            "store": None,
            "diff_id": each.diff_id and each.diff_id[:36],
            "error": each.error and each.error.code,
            "rejects_file": each.rejects_file and Path(each.rejects_file).read_text(),
        }
        for each in reports
    )
    assert remote == local
    return reports if options.get("dry_run") else reports[0]


@pytest.mark.parametrize("seal", [(), ("answer",)], ids=["open", "sealed"])
def test_it_does_what_a_local_ingest_does(both, seal):
    corpus(*["yes"] * 3)
    both[1].init("quiz", source="data.jsonl", seal=seal, public=() if seal else ["answer"])
    corpus(*["yes"] * 120, None, *["no"] * 9)
    trial, _ = same(both, dry_run=True, batch=50)
    assert (trial.counts["create"], trial.rejected) == (129, 1)
    assert same(both, batch=10).rejected == 1
    corpus("more", first=130)
    resumed = same(both)
    assert (resumed.resumed_after, resumed.records, resumed.rejected_in_all, resumed.ok) == (130, 1, 1, True)

    corpus("changed", *["yes"] * 110)
    with refused("stale_cursor"):
        both[0].ingest("data.jsonl", "quiz")
    release, local_release = same(both, dry_run=True)
    assert release.needs_restart and (release.counts["revise"], len(release.absent)) == (1, 19)
    with refused("stale_plan_hash"):
        both[0].ingest("data.jsonl", "quiz", restart=True, expect=trial.diff_id)
    assert same(both, restart=True, expect=(release.diff_id, local_release.diff_id)).counts["revise"] == 1
    assert len(same(both, restart=True, batch=5).absent) == 19
    assert same(both, restart=True, on_repeat="last").counts["noop"] == 111


def test_a_lost_answer_neither_loses_nor_doubles_a_record(both, monkeypatch):
    team, _ = both
    corpus("yes")
    team.init("quiz", source="data.jsonl")
    corpus(*["yes"] * 50, None, *["yes"] * 99)
    calls, post = [], remote_registry.post

    def third_is_lost(*arguments, **options):
        calls.append(frames := list(post(*arguments, **options)))
        if len(calls) == 3:
            raise KeyboardInterrupt
        yield from frames

    monkeypatch.setattr(remote_registry, "post", third_is_lost)
    with pytest.raises(KeyboardInterrupt):
        team.ingest("data.jsonl", "quiz", batch=20)
    report = team.ingest("data.jsonl", "quiz", batch=20)
    assert (report.resumed_after, report.counts["create"], report.rejected) == (120, 30, 1)
    assert (team.status().problems, team.status().revisions) == (149, 149)


def test_a_copy_of_another_users_cursor_opens_none_of_their_rejects(registry):
    corpus("yes")
    registry.init("quiz", source="data.jsonl")
    registry.init("other", source="data.jsonl")
    corpus("yes", None)
    for name in ("ada", "bob"):
        registry.grant(name, "author")
    with registry.as_user("ada") as ada, registry.as_user("bob") as bob:
        assert ada.ingest("data.jsonl", "quiz", cursor="c").first_rejects[0].text
        corpus("no")
        bob.ingest("data.jsonl", "other", cursor="c")
        bob.set_cursor("c", bob.cursor("c") | {"began": ada.cursor("c")["began"], "rejected": 1})
        with refused("stale_cursor"):
            bob.ingest("data.jsonl", "other", cursor="c")
        assert bob.ingest("data.jsonl", "other", cursor="c", dry_run=True).first_rejects == []
        assert bob.ingest("data.jsonl", "other", cursor="c", restart=True).ok
        assert bob.cursor("c")["began_before"] == []
        # A count that no ingest wrote must not keep the writers' turn for ever.
        bob.set_cursor("c", bob.cursor("c") | {"rejected": 10**15})
        assert bob.ingest("data.jsonl", "other", cursor="c").first_rejects == []


def test_rejects_and_cursors_count_against_a_quota(registry):
    corpus("yes")
    registry.init("quiz", source="data.jsonl")
    registry.grant("ada", "author")
    registry.set_quota("ada", 50_000)
    with registry.as_user("ada") as ada:
        ada.ingest("data.jsonl", "quiz")
        with Path("data.jsonl").open("a") as file:
            file.write("not JSON" * 7000 + "\n")
        with refused("quota_exceeded"):
            ada.ingest("data.jsonl", "quiz")
        with refused("quota_exceeded"):
            ada.draft({}, cursor=CursorMove("pages", None, "x" * 60_000))


def test_a_dry_run_copies_none_of_the_stores_large_files(registry, monkeypatch):
    corpus("yes")
    registry.init("quiz", source="data.jsonl", seal=["answer"])
    registry.draft(problem("other", None, reviewed() | {"reference/source.txt": large("other")}))
    corpus(large("first").hex())
    registry.ingest("data.jsonl", "quiz")
    corpus(large("second").hex())
    written, write = [], LargeFiles._write
    monkeypatch.setattr(LargeFiles, "_write", lambda *given: written.append(given[1].address) or write(*given))
    assert registry.ingest("data.jsonl", "quiz", dry_run=True, restart=True).counts["revise"] == 1
    assert len(set(written)) == 1

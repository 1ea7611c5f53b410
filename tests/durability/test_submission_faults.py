"""Fail the Nth write, sync or commit of `submit`. The answer and its cost in quota are kept together or not at all."""

import json
import shutil
from collections import Counter

from support.contests import START, answer, publish, quiz
from support.injection import seeded_share, traced
from support.packages import write
from support.raw_store import real_clock_moved
from support.run_length import IS_LONG, report
from tfp_cas.reconcile import Registry


def test_a_fault_leaves_no_answer_half_recorded_or_running_for_ever(tmp_path, store, capsys):
    with Registry.open(tmp_path / "original") as registry:
        publish(registry, quiz(policy={}))
        registry.submit("quiz", answer(0))
    file = write(tmp_path, {"answer.json": "1"}) / "answer.json"

    def submit(fault=None):
        shutil.rmtree(store, ignore_errors=True)
        shutil.copytree(tmp_path / "original", store)
        arguments = ["submit", "quiz", "--artifact", f"document={file}", "--as", "ada", "--now", START, "--json"]
        return traced(arguments, tmp_path, fault)

    faults, outcomes = submit().faults(), Counter()
    for fault in faults if IS_LONG else seeded_share(faults, 2):
        failed = submit(fault)
        assert "Traceback" not in failed.output, (fault, failed.output)
        with real_clock_moved(days=1), Registry(store, now=START) as owner, owner.as_user("ada") as ada:
            outcomes.update(each.status for each in ada.submissions("quiz", user="ada").submissions)
            owner.run_queued_submissions()
            recorded = ada.submissions("quiz", user="ada").submissions
            assert [(each.status, len(each.stages)) for each in recorded] == [("done", 1)] * len(recorded), fault
            assert ada.attempt("quiz").quota.remaining == 5 - len(recorded), fault
            assert len(ada.leaderboard("quiz").entries) == sum(each.result == "verified" for each in recorded), fault
            if failed.code == 0:
                assert [json.loads(failed.output)["submission"]["id"]] == [each.id for each in recorded], fault
            outcomes["absent"] += not recorded
            owner.gc()
            assert owner.fsck().errors == [], fault
    assert (+outcomes).keys() == {"absent", "queued", "done"}
    report(capsys, f"submit: {dict(outcomes)}")

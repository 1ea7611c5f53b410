"""The queue, its leases, and the stages that people decide."""

import pytest

from support.checking import scripted
from support.contests import CUTOFF, FINAL_ONLY, RELEASE, START, answer, by_person, places, publish, quiz, race
from support.packages import write
from support.raw_store import real_clock_moved
from support.running import refused, run
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.solve.judging import Judge


class Crash(BaseException):
    pass


def runs_of(registry, name):
    return registry.session.tables.submissions.value(name).runs


def test_a_crashed_run_is_taken_up_once_its_lease_ends(registry, user, monkeypatch):
    publish(registry, quiz())

    def crash(*_):
        raise Crash

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(Judge, "advance", crash)
        user("ada").submit("quiz", answer(1))
    [left] = registry.submissions("quiz").submissions
    assert (left.status, registry.run_queued_submissions().submission_ids) == ("running", [])
    with real_clock_moved(days=1):
        assert registry.submission(left.id).submission.status == "queued"
        user("bo").submit("quiz", answer(0))
    assert [each.result for each in runs_of(registry, left.id)] == ["verified"]


def test_a_run_that_outlives_its_lease_is_not_recorded_twice(registry, user, monkeypatch):
    publish(registry, quiz())
    advance, taken_over = Judge.advance, []

    def slowly(judge, *arguments):
        monkeypatch.setattr(Judge, "advance", advance)
        with real_clock_moved(days=1):
            taken_over.extend(registry.run_queued_submissions().submission_ids)
        taken_over.append(registry.status().operations)
        return advance(judge, *arguments)

    monkeypatch.setattr(Judge, "advance", slowly)
    submission = user("ada").submit("quiz", answer(1)).submission
    assert (submission.result, taken_over) == ("verified", [submission.id, registry.status().operations])


def test_an_answer_counts_from_when_it_was_received(registry, user, store, sandbox):
    publish(registry, race(policy={}))
    with Registry(store, user="ada", now="2090-12-31T23:59:59Z", token_abilities=[]) as through_a_server:
        sent = through_a_server.submit("race", answer(4))
    assert (sent.submission.status, "--run-checkers" in sent.waiting) == ("queued", True)
    with refused("forbidden"):
        user("ada").run_queued_submissions()
    assert registry.run_queued_submissions(authors_code=False).submission_ids == []
    assert user("local", now=CUTOFF).run_queued_submissions().submission_ids == [sent.submission.id]
    assert places(user("bo", now=CUTOFF).leaderboard("race")) == [(1, "ada", 4)]


def test_a_server_queues_a_rejudge_and_keeps_the_standings_meanwhile(registry, store, sandbox):
    registry.draft(race())
    registry.submit("race", answer(4))
    registry.draft(race(body="finish(score=1)"))
    with Registry(store, token_abilities=[]) as through_a_server:
        with refused("forbidden"):
            through_a_server.rejudge("race", dry_run=True)
        assert through_a_server.rejudge("race").queued == 1
    assert places(registry.leaderboard("race")) == [(1, "local", 4)]
    registry.run_queued_submissions()
    assert places(registry.leaderboard("race")) == [(1, "local", 1)]


def test_a_server_that_runs_checkers_previews_a_new_script(registry, sandbox):
    data = {"reference/data.txt": b"data"}
    registry.draft(scripted("finish()") | data)
    name = registry.submit("sum", answer(1, role="answer")).submission.id
    stricter = scripted("finish('refuted' if list(pathlib.Path('/input').rglob('answer.json')) else 'verified')") | data
    with registry.as_user("local", ["author"]) as caller, refused("forbidden"):
        caller.diff(stricter, rejudge=True)
    registry.allow_authors_checkers()
    with registry.as_user("local", ["author"]) as caller:
        [changed] = caller.diff(stricter, rejudge=True).rejudged
        assert (changed.submission_id, changed.after.result) == (name, "refuted")
        with refused("check_failed"):
            caller.diff(scripted("finish('refuted')") | data, rejudge=True)
    assert len(runs_of(registry, name)) == 1


def test_a_checker_that_fails_its_fixtures_judges_nothing_until_it_is_mended(registry, sandbox):
    data = {"reference/data.txt": b"data"}
    registry.draft(scripted("finish('refuted')") | data)
    sent = registry.submit("sum", answer(1, role="answer"))
    assert (sent.submission.status, "fails its own fixtures" in sent.waiting) == ("queued", True)
    registry.draft(scripted("finish()") | data)
    registry.rejudge("sum")
    assert registry.submission(sent.submission.id).submission.result == "verified"


def test_with_no_sandbox_the_answer_is_kept_and_waits(registry, no_programs):
    registry.draft(race())
    sent = registry.submit("race", answer(1))
    assert (sent.ok, sent.submission.status, "bubblewrap" in sent.waiting) == (True, "queued", True)
    assert registry.withdraw(sent.submission.id).submission.status == "done"
    assert registry.run_queued_submissions().submission_ids == []


def test_who_decides_a_review_and_an_external_stage(registry, user):
    publish(registry, quiz(before=[by_person()], after=[by_person("lab", "external")]))
    ada, rae = user("ada", "reviewer"), user("rae", "reviewer")
    name = ada.submit("quiz", answer(1)).submission.id
    assert [len(each.awaiting_review().submissions) for each in (ada, registry, rae)] == [0, 0, 1]
    for unfit in (ada, registry, user("bo")):
        with refused("forbidden"):
            unfit.review(name, "verified", "Fine.")
    for reason, score in ((" ", None), ("Fine.", 1.0)):
        with refused("usage"):
            rae.review(name, "verified", reason, score=score)
    stages = rae.review(name, "verified", "Fine.").submission.stages
    assert [(each.result, each.decided_by) for each in stages] == [
        ("verified", "rae"),
        ("verified", None),
        ("pending", None),
    ]
    with refused("forbidden"):
        rae.review(name, "verified", "Fine.")
    assert registry.review(name, "verified", "It works.").submission.result == "verified"
    with refused("conflict"):
        registry.review(name, "refuted", "On second thoughts.")
    assert registry.rejudge("quiz").changed == []
    assert [each.result for each in runs_of(registry, name)] == ["verified", "verified"]


def test_a_protected_review_waits_for_the_release_of_scores(registry, user):
    publish(registry, quiz(policy={"score_release": FINAL_ONLY}, after=[by_person()]))
    name = user("ada", now=START).submit("quiz", answer(1)).submission.id
    with refused("conflict"):
        user("rae", "reviewer", now=CUTOFF).review(name, "verified", "Fine.")
    rae = user("rae", now=RELEASE)
    assert [each.id for each in rae.awaiting_review().submissions] == [name]
    assert rae.review(name, "verified", "Fine.").submission.result == "verified"


def test_a_reviewer_reads_a_private_entry_and_decides_it_on_the_command_line(registry, user):
    publish(registry, quiz(policy={"entries": "independent"}, before=[by_person()]))
    name = user("ada").submit("quiz", answer(1), summary="By counting.").submission.id
    registry.grant("rae", "reviewer")
    assert "By counting." in run("submissions", name, "--as", "rae").out
    assert run("submissions", name, "--artifact", "document", "--as", "rae").out == "1"
    run("submissions", name, "--artifact", "document", "--as", "bo", code=1)
    assert (
        "read (review by rae): verified"
        in run("review", name, "--result", "verified", "--reason", "Fine.", "--as", "rae").out
    )


def test_a_servers_caller_cannot_start_an_authors_code(registry, store, tmp_path):
    registry.draft(race())
    with Registry(store, token_abilities=["author"]) as caller:
        caller.submit("race", answer(1))
        with refused("forbidden"):
            caller.verify("race", {"document": write(tmp_path, {"a.json": "1"}) / "a.json"})
        with refused("not_found"):
            caller.verify(str(write(tmp_path / "quiz", quiz())), {})


def test_a_yanked_checker_judges_nothing(registry):
    [checker] = registry.draft(quiz()).verifier_implementation_ids
    registry.yank(checker, "It is wrong.")
    sent = registry.submit("quiz", answer(1))
    assert (sent.submission.status, "yanked" in sent.waiting) == ("queued", True)
    registry.yank(checker, undo=True)
    assert (registry.rejudge("quiz").from_queue, places(registry.leaderboard("quiz"))) == (1, [(1, "local", None)])

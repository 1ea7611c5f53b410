"""Ranks, records, nominations, and what judging again does to them."""

import csv
import io
import random

import pytest

from support.contests import CUTOFF, ECHO, START, answer, by_person, places, publish, quiz, race
from support.packages import campaign, write
from support.running import refused, run
from tfp_cas.reconcile.model.solving_records import OUTCOMES_PER_PAGE, Outcome
from tfp_cas.reconcile.solve.ranking import Standings

CAPPED = ECHO.replace("finish(score=", "score = (") + "finish('refuted') if score > 8 else finish(score=score)\n"


def outcomes(*scores):
    return [Outcome(f"sub_{n}", user, 1, n, False, True, score) for n, (user, score) in enumerate(scores)]


@pytest.mark.parametrize("sign", [1, -1])
def test_equal_scores_share_a_rank_and_only_a_better_one_takes_the_record(sign):
    scores = ("none", None), ("cy", 0), ("bo", sign * 5), ("ada", sign * 5), ("bo", sign * 5), ("cy", sign * -1)
    standings = Standings(reversed(outcomes(*scores)), minimizes=sign < 0)
    ranked = [(rank, each.submission_id) for rank, each in standings.best]
    assert ranked == [(1, "sub_2"), (1, "sub_3"), (3, "sub_1"), (4, "sub_0")]
    assert [each.user for each in standings.records] == ["none", "cy", "bo"]


def test_standings_follow_withdrawals_and_outlive_a_mended_statement(registry, user, sandbox):
    publish(registry, race("minimize"))
    best = user("ada").submit("race", answer(1)).submission.id
    user("ada").submit("race", answer(3))
    assert user("cy").submit("race", answer("no number")).submission.result == "error"
    registry.draft(race("minimize", statement="Mended.\n"))
    user("bo").submit("race", answer(2))
    assert places(registry.leaderboard("race")) == [(1, "ada", 1), (2, "bo", 2)]
    with refused("forbidden"):
        user("bo").withdraw(best)
    user("ada").withdraw(best)
    board = registry.leaderboard("race@1")
    assert (places(board), [each.score for each in board.records]) == ([(1, "bo", 2), (2, "ada", 3)], [3, 2])
    registry.draft(race("maximize"))
    assert (registry.leaderboard("race").entries, registry.leaderboard("race@2").revision_numbers) == ([], [1, 2])


def test_only_the_entry_nominated_before_the_cutoff_counts(registry, user, sandbox):
    publish(registry, race(policy={"entries": "independent"}))
    ada, bo = user("ada", now=START), user("bo", now=START)
    low, high = (ada.submit("race", answer(score)).submission.id for score in (1, 9))
    bo.submit("race", answer(5))
    ada.nominate(high)
    assert ada.nominate(low).submission.nominated and not ada.submission(high).submission.nominated
    assert ([each.user for each in bo.submissions("race").submissions], bo.leaderboard("race").entries) == (["bo"], [])
    for pry in (bo.submission, bo.nominate, bo.withdraw):
        with refused("not_found"):
            pry(low)
    with refused("submissions_closed"):
        user("ada", now=CUTOFF).nominate(high)
    later = user("bo", now=CUTOFF)
    assert (places(later.leaderboard("race")), len(later.submissions("race").submissions)) == ([(1, "ada", 1)], 3)


def test_a_long_list_comes_in_pages_newest_first(registry):
    registry.draft({key: value for key, value in quiz().items() if key in ("problem.json", "statement.md")})
    names = [registry.submit("quiz", summary=str(n)).submission.id for n in range(2 * OUTCOMES_PER_PAGE + 1)]
    listed, after = [], None
    while after or not listed:
        page = registry.submissions("quiz", after=after, limit=OUTCOMES_PER_PAGE // 2)
        listed, after = listed + [each.id for each in page.submissions], page.next
    assert listed == names[::-1]


@pytest.fixture
def three_answers(registry, user, sandbox):
    publish(registry, race())
    return [
        user(name).submit("race", answer(score)).submission.id for name, score in (("ada", 7), ("bo", 9), ("cy", 3))
    ]


def test_a_diff_foretells_what_a_rejudge_does(registry, user, three_answers):
    assert registry.diff(race(), rejudge=True).rejudged == []
    before, foretold = registry.status().operations, registry.diff(race(body=CAPPED), rejudge=True)
    [change], [effect] = foretold.rejudged, foretold.rejudge_effects
    assert (change.submission_id, change.before.score, change.after.result) == (three_answers[1], 9, "refuted")
    assert (effect.answers, effect.record_before.user, effect.record_after.user) == (3, "bo", "ada")
    assert registry.status().operations == before

    registry.draft(race(body=CAPPED))
    with refused("forbidden"):
        user("ada").rejudge("race")
    assert registry.rejudge("race", dry_run=True).changed == foretold.rejudged
    assert registry.leaderboard("race").outdated == 3
    assert registry.rejudge("race").changed == foretold.rejudged
    board = registry.leaderboard("race")
    assert (places(board), board.outdated) == ([(1, "ada", 7), (2, "cy", 3)], 0)
    assert registry.rejudge("race").changed == []


def test_every_format_of_a_diff_tells_of_the_answers(three_answers, tmp_path):
    folder = write(tmp_path / "race", race(body=CAPPED))
    told = "race: judging again refutes 1 of 3 answers, and the record passes from bo (9) to ada (7)."
    assert told in run("diff", folder, "--rejudge", "--html", "diff.html").out
    assert told in (tmp_path / "diff.html").read_text()
    assert told in run("diff", folder, "--rejudge", "--markdown").out


def test_a_diff_judges_under_new_inputs_and_covers_problems_left_out(registry, user, sandbox):
    publish(registry, quiz(right=1))
    user("ada").submit("quiz", answer(1))
    report = registry.diff(quiz(right=2), rejudge=True)
    assert (report.rejudged[0].after.result, report.rejudge_effects[0].new_standings) == ("refuted", True)

    publish(registry, campaign(race(slug="one"), race(slug="two")))
    user("ada").submit("two", answer(9))
    report = registry.diff(campaign(race(slug="one", body=CAPPED)), replace_checker=True, rejudge=True)
    assert [(each.slug, each.after.result) for each in report.rejudged] == [("two", "refuted")]


def test_no_cell_of_the_csv_is_a_formula(registry, user):
    publish(registry, quiz())
    summaries = ["=1+1", " +1", "-1", "@SUM(1)", "\t=1", "\r=1", 'a;=1;"=2', "a\n=1", "plain, with a comma"]
    for number, summary in enumerate(summaries):
        user(f"u{number}").submit("quiz", answer(1), summary=summary)
    text = run("leaderboard", "quiz", "--csv").out
    rows = list(csv.DictReader(io.StringIO(text)))
    assert (len(rows), rows[0]["summary"], rows[-1]["summary"]) == (len(summaries), "'=1+1", summaries[-1])
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))] == []
    with refused("usage"):
        user("=1+1")


@pytest.mark.parametrize("policy", [None, {"entries": "independent"}])
def test_cached_standings_are_those_that_every_outcome_gives(registry, user, store, monkeypatch, policy):
    monkeypatch.setattr("tfp_cas.reconcile.solve.contenders._STEP", 1)
    limit = {"submission_limit": {"max_submissions": 99, "window_hours": 1}}
    publish(registry, quiz(policy=policy and policy | limit, after=[by_person(result_kind="score")]))
    solvers, rae = [user(name, now=START) for name in ("ada", "bo", "cy")], user("rae", "reviewer")
    generator, sent = random.Random(1), []

    def compare():
        fresh = registry.leaderboard("quiz")
        with monkeypatch.context() as uncached:
            uncached.setattr("tfp_cas.reconcile.solve.contenders._STEP", 1000)
            assert registry.leaderboard("quiz") == fresh
        assert registry.leaderboard("quiz") == fresh
        return fresh

    for _ in range(3 * OUTCOMES_PER_PAGE):
        solver = generator.choice(solvers)
        sent.append((solver, name := solver.submit("quiz", answer(1)).submission.id))
        rae.review(name, "verified", "Fine.", score=generator.randrange(6))
        if policy and len(sent) < OUTCOMES_PER_PAGE:
            solver.nominate(name)
    board = compare()
    assert len(board.entries) == 3 and list(store.glob("cache/standings-*"))
    best = board.entries[0].submission_id
    next(solver for solver, name in sent[: 2 * OUTCOMES_PER_PAGE] if name == best).withdraw(best)
    assert best not in [each.submission_id for each in compare().entries]

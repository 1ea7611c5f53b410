"""Any sequence of solvers' and reviewers' commands leaves a real store agreeing with a plain list of answers."""

import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
)

from support.checking import asking_for
from support.contests import CUTOFF, SCORED, answer, by_person, places, publish, wanting
from support.packages import contract, problem, sealing
from support.run_length import IS_LONG, in_parts, report, run_machine
from tfp_cas.reconcile import Registry, TfpCasError

users, picks = st.sampled_from(["ada", "bo", "cy"]), st.integers(0, 1000)
QUOTA, WINDOW, CLOSES = 2, timedelta(hours=3), datetime.fromisoformat(CUTOFF)


@dataclass
class Answer:
    id: str
    user: str
    at: datetime
    score: float | None = None
    decided: bool = False
    withdrawn: bool = False


def refusal(action):
    try:
        action()
    except TfpCasError as error:
        return error.code


class ContestAndModel(RuleBasedStateMachine):
    """An external stage gives the scores, so that no checker has to start."""

    steps = Counter()

    @initialize(direction=st.sampled_from(["maximize", "minimize"]), independent=st.booleans())
    def begin(self, direction, independent):
        self.folder, self.direction, self.independent = Path(tempfile.mkdtemp(dir=Path.cwd())), direction, independent
        self.store, self.now, self.answers, self.nominated = self.folder / "store", CLOSES - timedelta(hours=12), [], {}
        self.mend_the_statement()

    def teardown(self):
        if hasattr(self, "folder"):
            shutil.rmtree(self.folder)

    def acting(self, user="local"):
        return Registry(self.store, user=user, now=self.now)

    def agree(self, step, user, action, expected):
        with self.acting(user) as registry:
            assert refusal(lambda: action(registry)) == expected
        self.steps[f"{step}: {expected or 'ok'}"] += 1
        return expected is None

    @rule()
    def mend_the_statement(self):
        score = {"metric_name": "size", "direction": self.direction}
        terms = SCORED | {"score": score, "submission_requirements": asking_for("document")}
        files = contract(by_person("lab", "external"), slots=[{"key": "labels", "sealed": True}], **terms)
        policy = sealing(
            submission_closes_at=CUTOFF,
            submission_limit={"max_submissions": QUOTA, "window_hours": WINDOW.seconds // 3600},
            entries="independent" if self.independent else "collaborative",
        )
        files["reference/labels.json"] = wanting(1)
        with self.acting() as owner:
            publish(
                owner,
                problem("quiz", f"At {self.now}.\n", files, structure="BENCHMARK", benchmark=score, sealing=policy),
            )

    @rule(hours=st.sampled_from([1, 3]))
    def wait(self, hours):
        self.now += timedelta(hours=hours)

    @rule(user=users, times=st.integers(1, 3))
    def submit(self, user, times):
        def record(registry):
            self.answers.append(
                Answer(registry.submit("quiz", answer(len(self.answers))).submission.id, user, self.now)
            )

        for _ in range(times):
            is_spent = sum(each.user == user and each.at > self.now - WINDOW for each in self.answers) >= QUOTA
            expected = "submissions_closed" if self.now >= CLOSES else "quota_exceeded" if is_spent else None
            self.agree("submit", user, record, expected)

    @rule(user=users, score=st.sampled_from([0, 1, 2]))
    def enter(self, user, score):
        """The usual way onto the board, which single steps seldom find."""
        self.submit(user, 1)
        if self.answers:
            self.review(-1, score)
            if self.independent:
                self.nominate(-1)

    @precondition(lambda self: self.answers)
    @rule(pick=picks, score=st.sampled_from([None, 0, 1, 2]))
    def review(self, pick, score):
        each, result = self.answers[pick % len(self.answers)], "refuted" if score is None else "verified"
        expected = "conflict" if each.decided or each.withdrawn else None
        if self.agree("review", "local", lambda it: it.review(each.id, result, "Measured.", score=score), expected):
            each.decided, each.score = True, score

    @precondition(lambda self: self.answers)
    @rule(pick=picks)
    def withdraw(self, pick):
        each = self.answers[pick % len(self.answers)]
        each.withdrawn = self.agree("withdraw", each.user, lambda it: it.withdraw(each.id), None)

    @precondition(lambda self: self.answers and self.independent)
    @rule(pick=picks)
    def nominate(self, pick):
        each = self.answers[pick % len(self.answers)]
        expected = "submissions_closed" if self.now >= CLOSES else "conflict" if each.withdrawn else None
        if self.agree("nominate", each.user, lambda it: it.nominate(each.id), expected):
            self.nominated[each.user] = each.id

    @rule()
    def rejudge_collect_and_fork(self):
        with self.acting() as owner:
            assert owner.rejudge("quiz").changed == []
            owner.gc()
            self.store = Path(owner.fork(tempfile.mkdtemp(dir=self.folder)).fork)
        with self.acting() as owner:
            assert owner.fsck().errors == []
            for number, each in enumerate(self.answers):
                assert owner.open_artifact(each.id, "document").read() == str(number).encode()

    @invariant()
    def store_agrees_with_the_model(self):
        sign = 1 if self.direction == "maximize" else -1
        counted = [each for each in self.answers if each.score is not None and not each.withdrawn]
        counted = [each for each in counted if not self.independent or self.nominated.get(each.user) == each.id]
        ordered = sorted(counted, key=lambda each: -sign * each.score)
        best = [each for n, each in enumerate(ordered) if all(it.user != each.user for it in ordered[:n])]
        ranks = [(1 + sum(sign * it.score > sign * each.score for it in best), each.user, each.score) for each in best]
        records = [
            each.id for n, each in enumerate(counted) if all(sign * each.score > sign * it.score for it in counted[:n])
        ]
        with self.acting() as owner, self.acting("ada") as ada:
            board = owner.leaderboard("quiz")
            assert (places(board), [each.submission_id for each in board.records]) == (ranks, records)
            waiting = [each.id for each in self.answers if not each.decided and not each.withdrawn]
            assert [each.id for each in owner.awaiting_review().submissions] == waiting
            seen = [each for each in self.answers if each.user == "ada" or not self.independent or self.now >= CLOSES]
            listed = [(each.id, each.score) for each in ada.submissions("quiz").submissions]
            assert listed == [(each.id, each.score) for each in reversed(seen)]
        self.steps["standings with entries"] += bool(ranks)


@in_parts(4)
def test_a_contest_agrees_with_its_model(part, capsys):
    ContestAndModel.steps.clear()
    run_machine(ContestAndModel, part, examples=50 if IS_LONG else 10, steps=50)
    steps = +ContestAndModel.steps
    assert steps.keys() >= {"submit: quota_exceeded", "review: conflict", "nominate: ok", "standings with entries"}
    report(capsys, f"contest model: {dict(sorted(steps.items()))}")

"""Any sequence of proposals, decisions and publications leaves a real store agreeing with a plain model."""

import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from support.model import Refused
from support.packages import address, problem
from support.raw_store import addresses
from support.run_length import IS_LONG, in_parts, report, run_machine
from tfp_cas.reconcile import Registry, TfpCasError

# `ada` is a trusted author, `bo` a contributor and `root` an administrator.
USERS = {"ada": ["author", "trusted"], "bo": [], "root": ["admin"]}
users, picks = st.sampled_from(list(USERS)), st.integers(0, 1000)
slugs, texts = st.sampled_from(["shared", "shared", "free"]), st.sampled_from(["One.", "Two.", "Three.", "Four."])


@dataclass
class Work:
    owner: str
    texts: list
    is_shared: bool = False


@dataclass
class Proposal:
    proposer: str
    slug: str
    status: str
    text: str | None = None
    owner: str | None = None
    revisions: int = 0


class ProposalsAndModel(RuleBasedStateMachine):
    steps = Counter()

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
        self.store = self.folder / "store"
        with Registry.open(self.store) as registry:
            for name, abilities in USERS.items():
                for ability in abilities:
                    registry.grant(name, ability)
        with self.acting("ada") as ada:
            ada.draft(problem("shared", "First."))
            ada.visibility("shared", "listed")
        self.work, self.proposals = {"shared": Work("ada", ["First."], True)}, {}

    def teardown(self):
        shutil.rmtree(self.folder)

    def acting(self, user="local"):
        return Registry(self.store, user=user)

    def agree(self, step, user, real, modelled):
        """Both must give the same status, or be refused with the same code. Returns the real proposal's id."""
        try:
            expected = modelled()
        except Refused as error:
            expected = error.args[0]
        with self.acting(user) as registry:
            try:
                proposal = real(registry).proposal
                found, name = proposal.status, proposal.id
            except TfpCasError as error:
                found, name = error.code, None
        assert found == expected
        self.steps[f"{step}: {found}"] += 1
        return name

    def is_stale(self, proposal):
        work = self.work.get(proposal.slug)
        return proposal.status == "pending" and (not work.is_shared or len(work.texts) != proposal.revisions)

    @staticmethod
    def decides(user, proposal):
        return proposal.owner is not None and (user == "root" or user == proposal.owner == "ada")

    def revise(self, slug, text):
        if self.work[slug].texts[-1] != text:
            self.work[slug].texts.append(text)

    @rule(user=users, slug=slugs, text=st.one_of(texts, texts, st.none()))
    def propose(self, user, slug, text):
        new = Proposal(user, slug, "incomplete", text)

        def modelled():
            work = self.work.get(slug)
            if text is None:
                return new.status
            if work and (work.texts[-1] == text if work.is_shared else work.owner != user):
                raise Refused("conflict")
            if work and work.is_shared:
                new.status, new.owner, new.revisions = "pending", work.owner, len(work.texts)
            else:
                self.work.setdefault(slug, Work(user, [text]))
                self.revise(slug, text)
                new.status = "prepared"
            return new.status

        files = problem(slug, text, files={"statement.md": None} if text is None else None)
        if name := self.agree("propose", user, lambda registry: registry.propose(files), modelled):
            assert name not in self.proposals or self.proposals[name].status != "pending" or self.proposals[name] == new
            for each in self.proposals.values():
                if (each.proposer, each.slug, each.status) == (user, slug, "pending") and text:
                    each.status = "superseded"
            self.proposals[name] = new

    @precondition(lambda self: self.proposals)
    @rule(user=users, pick=picks, accepting=st.sampled_from([True, True, False]), any_status=st.booleans())
    def decide(self, user, pick, accepting, any_status):
        names = [name for name, each in self.proposals.items() if any_status or each.status == "pending"]
        name = (names or list(self.proposals))[pick % len(names or self.proposals)]
        proposal, status = self.proposals[name], "accepted" if accepting else "declined"

        def modelled():
            if not self.decides(user, proposal):
                raise Refused("forbidden" if user == proposal.proposer else "not_found")
            if proposal.status not in ("pending", status):
                raise Refused("conflict")
            if accepting and self.is_stale(proposal):
                raise Refused("stale_server_state")
            if accepting and proposal.status == "pending":
                self.revise(proposal.slug, proposal.text)
            proposal.status = status
            return status

        self.agree("decide", user, lambda it: it.accept(name) if accepting else it.decline(name, "No."), modelled)

    @rule(text=texts)
    def the_owner_revises(self, text):
        with self.acting("ada") as ada:
            ada.draft(problem("shared", text))
        self.revise("shared", text)

    @rule(pick=picks, is_shared=st.sampled_from([True, True, True, False]))
    def share(self, pick, is_shared):
        slug, work = list(self.work.items())[pick % len(self.work)]
        with self.acting("root") as root:
            root.visibility(slug, "listed" if is_shared else "private")
        work.is_shared = is_shared

    @rule()
    def collect_and_move_to_a_fork(self):
        with self.acting() as registry:
            registry.gc()
            self.store = Path(registry.fork(tempfile.mkdtemp(dir=self.folder)).fork)
        kept = {each.text for each in self.proposals.values() if each.status == "pending"}
        kept.update(text for work in self.work.values() for text in work.texts)
        stored = addresses(self.store)
        assert {text for text in ("First.", "One.", "Two.", "Three.", "Four.") if address(text) in stored} == kept
        self.steps["gc and fork"] += 1

    @invariant()
    def store_agrees_with_the_model(self):
        with self.acting() as registry:
            assert registry.fsck().errors == []
            for slug, work in self.work.items():
                shown = registry.show(slug)
                found = shown.problem.owner, shown.revision.revision_number, shown.revision.statement_md
                assert found == (work.owner, len(work.texts), work.texts[-1])
                assert (shown.problem.visibility == "listed") == work.is_shared
        for user in USERS:
            with self.acting(user) as registry:
                assert {each.id: (each.status, each.stale) for each in registry.proposals().proposals} == {
                    name: (each.status, self.is_stale(each))
                    for name, each in self.proposals.items()
                    if user == each.proposer or self.decides(user, each)
                }


@in_parts(3)
def test_proposals_agree_with_their_model(part, capsys):
    ProposalsAndModel.steps.clear()
    run_machine(ProposalsAndModel, part, examples=50 if IS_LONG else 10, steps=30)
    steps = ProposalsAndModel.steps
    assert {"propose: pending", "propose: prepared", "decide: accepted"} <= steps.keys()
    report(capsys, f"proposal model: {steps.total()} steps, {dict(sorted(steps.items()))}")

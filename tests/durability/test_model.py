"""Any sequence of commands leaves a real store agreeing with a plain model."""

import shutil
import tempfile
from collections import Counter
from contextlib import contextmanager
from itertools import count, cycle
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from support.model import LABELS, Draft, Model, Package, Refused, Upload
from support.model_reverts import RevertRules
from support.packages import address
from support.raw_store import addresses, damage, large_addresses, real_clock_moved, sql
from support.run_length import IS_LONG, in_parts, report, run_machine
from tfp_cas.reconcile import CursorMove, Registry, TfpCasError

PARTS = 8
USERS = ["ada", "bo"]
AFTER_THE_RELEASE_DATE = "2100-01-01"

users, picks, labels = st.sampled_from(USERS), st.integers(0, 1000), st.sampled_from(list(LABELS))
values = st.sampled_from([None, 1, {"page": 2**70}])


@st.composite
def packages(draw):
    home = draw(st.sampled_from(["north", "south"]))
    slugs = draw(st.sets(st.sampled_from([f"{home}-1", f"{home}-2", f"{home}-3", "contested"]), min_size=1, max_size=2))
    # One package may seal the labels or publish them. To do both is a lint error, which needs no store.
    use = draw(st.sampled_from([{}, {}, {"labels": draw(labels)}, {"labels": draw(labels)}, {"leak": draw(labels)}]))
    titles, texts = st.sampled_from(["One", "Two"]), st.sampled_from(["Add.", "Divide.", "large"])
    return Package(home, tuple(Draft(slug, draw(titles), draw(texts), **use) for slug in sorted(slugs)))


def outcome(action):
    try:
        return action()
    except Refused as error:
        return error.args[0]
    except TfpCasError as error:
        return error.code


class StoreAndModel(RevertRules, RuleBasedStateMachine):
    def __init__(self, steps, places):
        """Each of `places` is an empty database, or None for a new folder. Forks take them in turn."""
        super().__init__()
        self.steps, self._places = steps, cycle(places)
        for database in filter(None, places):
            # An example that failed during a fork may have left a store there.
            sql(database, "DROP SCHEMA IF EXISTS tfp_cas CASCADE")
        self.folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
        self.model, self.plan_hashes = Model(), {}
        self.move_to(self.new_store())
        for name in USERS:
            self._kept_open.grant(name, "author")
            self.model.abilities[name] = {"author"}

    def move_to(self, store):
        """One Registry stays open, as in a server, so that the others can use a database's connections again."""
        self.store, self._kept_open, self._moved_at = store, Registry.open(store), self.steps.total()

    def has_stayed(self):
        """Hypothesis favours a rule with no arguments, and would spend half its steps on forks of the same store."""
        return self.steps.total() - self._moved_at >= 5

    def new_store(self):
        return next(self._places) or Path(tempfile.mkdtemp(dir=self.folder))

    def remove_store(self):
        self._kept_open.close()
        if isinstance(self.store, Path):
            shutil.rmtree(self.store)
        else:
            sql(self.store, "DROP SCHEMA tfp_cas CASCADE")

    def teardown(self):
        self.remove_store()
        shutil.rmtree(self.folder)

    @contextmanager
    def acting(self, user="local", now=None):
        with real_clock_moved(self.model.day), Registry(self.store, user=user, now=now) as registry:
            yield registry

    def agree(self, step, real, modelled):
        expected = outcome(modelled)
        assert outcome(real) == expected
        self.steps[f"{step}: {expected}" if isinstance(expected, str) else step] += 1

    def an_upload(self, pick):
        return list(self.model.uploads.items())[pick % len(self.model.uploads)]

    def a_problem(self, pick):
        return list(self.model.problems.items())[pick % len(self.model.problems)]

    @rule(user=users, ability=st.sampled_from(["author", "admin"]), held=st.sampled_from([True, True, False]))
    def grant(self, user, ability, held):
        (set.add if held else set.discard)(self.model.abilities[user], ability)
        with self.acting() as registry:
            change = registry.grant if held else registry.revoke
            self.agree("grant", lambda: set(change(user, ability).user.abilities), lambda: self.model.abilities[user])

    @rule(user=users, package=packages(), late=st.booleans())
    def draft(self, user, package, late):
        self.generate(user, package, late, None)

    @rule(user=users, package=packages(), late=st.just(False), move=st.tuples(values, values))
    def generate(self, user, package, late, move):
        def modelled():
            self.model.require_author(user)
            if move and self.model.cursors.get(user) != move[0]:
                raise Refused("stale_cursor")
            actions = self.model.publish(user, package, too_late=late)
            self.model.cursors.update({user: move[1]} if move else {})
            return actions

        def real():
            receipt = registry.draft(package.files(), cursor=move and CursorMove("pages", *move))
            return {each.slug: each.action for each in receipt.problems}

        with self.acting(user, AFTER_THE_RELEASE_DATE if late else None) as registry:
            self.agree("draft", real, modelled)

    @rule(user=users, package=packages())
    def upload(self, user, package):
        with self.acting(user) as registry:
            result = registry.upload(package.files())
        self.plan_hashes[result.upload_id] = result.plan_hash
        upload = self.model.uploads[result.upload_id] = Upload(user, package, self.model.day)
        self.model.validate(upload)
        self.agree("upload", lambda: "validated" if result.valid else "invalid", lambda: upload.status)

    @precondition(lambda self: self.model.uploads)
    @rule(pick=picks)
    def validate(self, pick):
        name, upload = self.an_upload(pick)
        self.model.validate(upload)
        with self.acting(upload.user) as registry:
            valid = bool(self.model.actions(upload.user, upload.package))
            self.agree("validate", lambda: registry.validate(name).valid, lambda: valid)

    @precondition(lambda self: self.model.uploads)
    @rule(pick=picks)
    def apply(self, pick):
        name, upload = self.an_upload(pick)
        with self.acting(upload.user) as registry:
            self.agree(
                "apply", lambda: registry.apply(name, self.plan_hashes[name]) and None, lambda: self.model.apply(upload)
            )

    @precondition(lambda self: self.model.problems)
    @rule(pick=picks, archived=st.booleans())
    def archive(self, pick, archived):
        slug, problem = self.a_problem(pick)
        changed, problem.archived = problem.archived != archived, archived
        with self.acting(problem.owner) as registry:
            change = registry.archive if archived else registry.restore
            self.agree("archive", lambda: change(slug).changed, lambda: changed)

    @precondition(lambda self: self.model.sealers)
    @rule(pick=picks)
    def unseal(self, pick):
        name, owner = list(self.model.sealers.items())[pick % len(self.model.sealers)]
        problems = self.model.problems.items()
        scope = sorted(
            f"{slug}@{n}" for slug, each in problems for n, task in enumerate(each.tasks, 1) if task[1] == name
        )
        self.model.released.add(name)
        with self.acting(owner) as registry:
            confirm = registry.unseal(scope[0]).scope_hash
            self.agree(
                "unseal", lambda: registry.unseal(scope[0], confirm=confirm, reason="Over.").revisions, lambda: scope
            )

    @rule(days=st.sampled_from([1, 6, 8]))
    def wait(self, days):
        self.model.day += days
        self.steps["wait"] += 1

    @rule(dry_run=st.booleans(), now=st.sampled_from([None, AFTER_THE_RELEASE_DATE]))
    def gc(self, dry_run, now):
        expired, before = self.model.expired(), addresses(self.store)
        with self.acting(now=now) as registry:
            removed = registry.gc(dry_run=dry_run).removed
        assert {each.name for each in removed if each.kind == "upload"} == expired
        self.steps["gc: uploads expired" if expired else "gc"] += 1
        gone = set() if dry_run else {each.name for each in removed if each.kind == "object"}
        assert addresses(self.store) == before - gone
        if not dry_run:
            freed = set().union(*(self.model.uploads.pop(name).package.addresses() for name in expired))
            # Checker scripts are left to the invariant: whether one is needed depends on what was published.
            assert (freed - self.needed() - {address("print('checked')\n")}).isdisjoint(addresses(self.store))
            assert large_addresses(self.store) <= addresses(self.store)

    @precondition(has_stayed)
    @rule()
    def move_to_a_fork(self):
        with self.acting() as registry:
            registry.fork(fork := self.new_store())
        self.remove_store()
        self.move_to(fork)
        self.steps["fork"] += 1

    @precondition(lambda self: self.model.problems)
    @rule(pick=picks)
    def damage_and_heal(self, pick):
        statement = self.a_problem(pick)[1].tasks[0][0]
        needing = sorted(slug for slug, each in self.model.problems.items() if self._needs(each, statement))
        damage(self.store, address(statement))
        with self.acting() as registry:
            assert [(each.address, each.problems) for each in registry.fsck().errors] == [(address(statement), needing)]
            healing = Package("healing", (Draft("healing", "One", statement.decode()),))
            result = registry.upload(healing.files())
        self.model.abilities["local"] = {"author"}
        self.plan_hashes[result.upload_id] = result.plan_hash
        self.model.uploads[result.upload_id] = upload = Upload("local", healing, self.model.day)
        self.model.validate(upload)
        self.steps["heal"] += 1

    @staticmethod
    def _needs(problem, data):
        return any(data in (statement, LABELS.get(name)) for statement, name in problem.tasks)

    def needed(self):
        tasks = [task for each in self.model.problems.values() for task in each.tasks]
        published = {address(data) for statement, name in tasks for data in (statement, LABELS.get(name)) if data}
        return published.union(*(each.package.addresses() for each in self.model.uploads.values()))

    @invariant()
    def store_agrees_with_the_model(self):
        model, stored = self.model, addresses(self.store)
        assert self.needed() <= stored
        with self.acting() as registry:
            assert registry.fsck().errors == []
            assert [each.slug for each in registry.ls().problems] == sorted(model.problems)
            for slug, each in model.problems.items():
                shown = registry.show(slug)
                found = shown.problem.owner, shown.problem.title, shown.problem.status == "archived"
                assert found == (each.owner, each.title, each.archived)
                assert shown.revision.revision_number == len(each.tasks)
                assert shown.revision.statement_md.encode() == each.tasks[-1][0]
            uploads = {each.upload_id: each.status for each in registry.uploads().uploads}
            assert uploads == {name: each.status for name, each in model.uploads.items()}
            status, revisions = registry.status(), sum(len(each.tasks) for each in model.problems.values())
            assert (status.revisions, status.uploads, status.objects) == (revisions, len(uploads), len(stored))
        for user in USERS:
            with self.acting(user, AFTER_THE_RELEASE_DATE) as registry:
                assert registry.cursor("pages") == model.cursors.get(user)
                for name, owner in model.sealers.items():
                    found = outcome(lambda name=name: registry.cat(address(LABELS[name])))
                    if name not in model.released:
                        assert found == "forbidden"
                    elif user == owner or "admin" in model.abilities[user]:
                        assert found == LABELS[name]
                    else:
                        # The work is private, so others can read its bytes only if their own work holds them too.
                        assert found in ("not_found", LABELS[name])


@in_parts(PARTS)
def test_a_store_agrees_with_its_model(either_store, part, request, capsys):
    steps, places = Counter(), [None]
    if not isinstance(either_store, Path):
        # One fork in three passes through a folder.
        places = [either_store, request.getfixturevalue("new_database")(), None]
    seeds = count(part, PARTS)
    run_machine(lambda: StoreAndModel(steps, places), next(seeds), examples=26 if IS_LONG else 7, steps=50)
    while steps.total() <= (10_000 / PARTS if IS_LONG else 300):
        run_machine(lambda: StoreAndModel(steps, places), next(seeds), examples=3, steps=50)
    report(capsys, f"model: {steps.total()} steps, {dict(sorted(steps.items()))}")

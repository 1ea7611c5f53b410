"""The rules that add `revert` to the model test. They are mixed into its state machine."""

from functools import cached_property

from hypothesis import strategies as st
from hypothesis.stateful import invariant, precondition, rule

from support.model import LABELS, Draft, Package, Refused

_LEAKS = {data: name for name, data in LABELS.items()}
picks = st.integers(0, 1000)


def draft_of(slug, title, task):
    statement, labels = task
    return Draft(slug, title, "" if statement in _LEAKS else statement.decode(), labels, _LEAKS.get(statement))


class RevertRules:
    @cached_property
    def states(self):
        """By slug, each title and task that it has had, with the number of the revision."""
        return {}

    @cached_property
    def publications(self):
        """Each operation's number and user, and for each Problem that it wrote, the states before and after."""
        return []

    @invariant()
    def record_what_was_published(self):
        written = {}
        for slug, each in self.model.problems.items():
            states, state = self.states.setdefault(slug, [None]), (each.title, each.tasks[-1], len(each.tasks))
            if state != states[-1]:
                written[slug] = states[-1], state
                states.append(state)
        if written:
            with self.acting() as registry:
                [operation] = registry.log(limit=1).operations
            self.publications.append((operation.id, operation.user, written))

    @precondition(lambda self: self.model.problems)
    @rule(pick=picks, number=picks, user=st.sampled_from(["ada", "bo", None]))
    def revert_a_revision(self, pick, number, user):
        slug, problem = self.a_problem(pick)
        user, number = user or problem.owner, number % len(problem.tasks) + 1
        *_, earlier = (each for each in self.states[slug][1:] if each[2] == number)

        def modelled():
            if not self.model.manages(user, problem.owner):
                raise Refused("not_found")
            return self._publish_again(user, {slug: earlier}), []

        self._agree_on_revert("revert a revision", user, modelled, name=f"{slug}@{number}")

    @precondition(lambda self: self.publications)
    @rule(pick=picks)
    def revert_an_operation(self, pick):
        number, user, written = self.publications[-1 - pick % len(self.publications)]
        changed = {slug: states for slug, states in written.items() if states[0]}

        def modelled():
            if not self.model.manages(user, self.model.problems[min(written)].owner):
                raise Refused("not_found")
            if any(self.states[slug][-1][:2] != after[:2] for slug, (_, after) in changed.items()):
                raise Refused("conflict")
            earlier = {slug: before for slug, (before, _) in changed.items()}
            return self._publish_again(user, earlier), sorted(written.keys() - changed.keys())

        self._agree_on_revert("revert an operation", user, modelled, operation=number)

    def _publish_again(self, user, earlier):
        if not earlier:
            return {}
        drafts = tuple(draft_of(slug, title, task) for slug, (title, task, _) in earlier.items())
        if {each.leak for each in drafts} & {each.labels for each in drafts} - {None}:
            raise Refused("invalid_package")
        package = Package(self.model.problems[min(earlier)].campaign, drafts)
        if set((self.model.actions(user, package) or {}).values()) - {"noop"}:
            self.model.require_author(user)
        return self.model.publish(user, package)

    def _agree_on_revert(self, step, user, modelled, **asked):
        def real():
            report = registry.revert(**asked, expect=registry.revert(**asked, dry_run=True).diff_id)
            return {each.slug: each.action for each in report.reconciliation.problems}, report.kept

        with self.acting(user) as registry:
            self.agree(step, real, modelled)

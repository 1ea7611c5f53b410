"""Compare a package with the store's state, and decide everything that a publication would do."""

from collections.abc import Mapping
from functools import cached_property

from ...cas.errors import TfpCasError
from ..model.findings import Finding
from ..model.records import CampaignState, Evaluation
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..package.file_tree import refusal
from ..package.mechanism import Mechanism
from ..package.root import CAMPAIGN_FILE
from ..state.session import Session
from .changes import RootChanges
from .checker_plan import CheckerPlan, Replaceable
from .commitments import described_evaluations
from .decision import Decision, count_actions, decide, decide_campaign
from .duplicates import possible_duplicates
from .later_changes import LaterChanges
from .pins import Pins
from .reconciliation import (
    CheckerChange,
    NewEvaluation,
    PlanWarning,
    ProblemEntry,
    Reconciliation,
    campaign_entry,
    reconciliation_of,
)
from .sealing import Evaluations, leaks, sealing_steps
from .sealing_warnings import sealing_warnings
from .step import Step, decided_steps
from .stored_seals import stored_copies
from .yanks import yank_errors


class Comparison:
    """The decision on a package that compiled with no errors. To publish it, make it inside the same transaction."""

    def __init__(self, session: Session, package: Package, replace_checker: Replaceable = False) -> None:
        self.session, self.package = session, package
        self.new_evaluations: dict[str, Evaluation] = {}
        tables = session.tables
        with session.store.reading():
            self.caller = caller = session.caller()
            pins = Pins(session, package)
            problems, self.aliases = pins.resolve(), pins.aliases
            stored_lone = [] if package.campaign else list(tables.problems.get_many(problems.slugs).values())
            # All of a package's Problems are in one Campaign: the one it names, or a lone Problem's own.
            self.named_campaign = package.campaign.slug if package.campaign else problems[0].campaign
            self.campaign_slug = self.named_campaign or next((ref.value.campaign for ref in stored_lone), None)
            self.campaign = tables.campaigns.get(self.campaign_slug) if self.campaign_slug else None
            # Whose the Problems are or will be. An administrator acquires nothing by publishing another's work.
            existing = self.campaign or next(iter(stored_lone), None)
            self.owner = existing.value.owner if existing else caller.name
            stored = tables.mechanisms.get_many(package.mechanisms)
            self.new_mechanisms = [each for name, each in package.mechanisms.items() if name not in stored]
            self._image_errors = self._unpermitted_images()
            self.errors = [*pins.errors, *self._missing_campaign(), *self._image_errors]

            campaign = self.campaign_state
            self.campaign_decision = decide_campaign(package.campaign, campaign, caller)
            self.steps = decided_steps(problems, tables.problems, lambda new, old: decide(new, old, campaign, caller))
            # Another user's checkers are not the caller's to know of.
            manages = caller.manages(self.owner)
            self.checkers = CheckerPlan(session, package, self.owner, self.steps, replace_checker) if manages else None
            if not pins.errors:
                self._check_sealing(self.steps)
            # These come last, since --replace-checker would cure no other conflict.
            if self.checkers and self.checkers.conflicts:
                self._refuse_replacements(self.checkers.conflicts)
            self.errors += self._yank_errors()
            self.warnings = self._warnings()

    @property
    def campaign_state(self) -> CampaignState | None:
        return self.campaign.value if self.campaign else None

    @property
    def checker_changes(self) -> list[CheckerChange]:
        return self.checkers.changes if self.checkers else []

    @property
    def described_evaluations(self) -> list[NewEvaluation]:
        return described_evaluations(self.new_evaluations, self.steps)

    @cached_property
    def summary(self) -> Reconciliation:
        """The reconciliation with its full counts, but with no entry for any Problem."""
        return self._reconciliation([])

    @cached_property
    def reconciliation(self) -> Reconciliation:
        campaign, of_root = self.campaign_state, RootChanges()
        return self._reconciliation([step.entry(campaign, of_root) for step in self.steps])

    def edit(self, edited: Mapping[int, CompiledProblem]) -> None:
        """Put these Problems in place of the steps at these indexes, and decide only them again.

        Each must keep its slug, and neither it nor the one that it replaces may author, pin or seal anything.
        """
        entries = self.reconciliation.problems.copy()
        with self.session.store.reading():
            for index, problem in edited.items():
                ref = self.steps[index].current
                decision = decide(problem, ref.value if ref else None, self.campaign_state, self.caller)
                self.package.problems[index], self.steps[index] = problem, Step(problem, ref, decision)
            self._check_sealing([self.steps[index] for index in edited])
            self.errors = [each for each in self.errors if each.code != "yanked"] + self._yank_errors()
            self.warnings = self._warnings()
        for index in edited:
            entries[index] = self.steps[index].entry(self.campaign_state)
        self.reconciliation = self._reconciliation(entries)
        vars(self).pop("summary", None)
        vars(self.package).pop("plan_hash", None)

    @property
    def notes(self) -> list[Finding]:
        message = "This note explained the last revision, and would be published again. Rewrite or remove it."
        return self.package.notes + [
            Finding(step.problem.file, "/revision_note", "stale_revision_note", message)
            for step in self.steps
            if step.decision.action == "revise" and step.repeats_note
        ]

    def refusal(self) -> TfpCasError | None:
        """Why this cannot be published, if it cannot."""
        if self.errors:
            only_images = len(self._image_errors) == len(self.errors)
            error = self.caller.lacks("custom_verifier", "use a custom image") if only_images else refusal(self.errors)
        elif self._has_conflicts() and (conflict := self.reconciliation.refusal()):
            error = conflict
        else:
            return None
        error.details.update(errors=self.errors, reconciliation=self.reconciliation)
        return error

    def _has_conflicts(self) -> bool:
        """A diff has the whole reconciliation at hand, and a publication only its summary."""
        return (self.reconciliation if "reconciliation" in vars(self) else self.summary).has_conflicts

    def _missing_campaign(self) -> list[Finding]:
        if self.package.campaign or not self.named_campaign or self.campaign:
            return []
        message = f"The store has no Campaign {self.named_campaign!r}. Publish its folder first."
        return [Finding(self.package.problems[0].file, "/campaign", "not_found", message)]

    def _unpermitted_images(self) -> list[Finding]:
        if "custom_verifier" in self.caller.abilities:
            return []
        files = {each.source for each in self.package.mechanisms.values() if each.plan.get("custom")}
        message = "A custom image needs the custom_verifier ability. Ask for it, or use a builtin or a script."
        return [Finding(file, "/stages", "rule_violation", message) for file in sorted(files)]

    def _yank_errors(self) -> list[Finding]:
        return yank_errors(self.session, self.package, self.steps, self.new_mechanisms, self.checker_changes)

    def _refuse_campaign(self, conflict: Decision | None) -> None:
        if conflict and self.campaign_decision.action != "conflict":
            self.campaign_decision = conflict

    def _refuse_replacements(self, conflicts: Mapping[str, Decision]) -> None:
        self._refuse_campaign(_first_conflict(conflicts, self.package.root.mechanisms.own))
        for step in self.steps:
            found = None if step.is_plain else _first_conflict(conflicts, step.problem.mechanisms)
            if found and step.decision.action != "conflict":
                step.decision = found

    def _check_sealing(self, steps: list[Step]) -> None:
        revising = [step for step in steps if step.decision.action in ("create", "revise")]
        with_campaign = self.campaign_decision.action in ("create", "update")
        leaking = stored_copies(self.session, self.package, steps, self.new_mechanisms, with_campaign=with_campaign)
        leaking.update(leaks(self.session, (step.problem for step in revising), self.new_mechanisms))
        if leaking:
            self._refuse_leaks(leaking, steps)
        if sealing := sealing_steps(revising):
            evaluations = Evaluations(self.session, (step.problem for step in sealing))
            for step in sealing:
                joined = evaluations.join(step.problem, step.current.value.owner if step.current else self.owner)
                if isinstance(joined, Decision):
                    step.decision = joined
                else:
                    step.evaluation_id = joined
            self.new_evaluations = evaluations.new

    def _refuse_leaks(self, leaking: dict[str, Decision], steps: list[Step]) -> None:
        at_root = leaking.get(CAMPAIGN_FILE) or _first_conflict(leaking, self.package.root.mechanisms.own)
        self._refuse_campaign(at_root)
        for step in steps:
            leak = leaking.get(step.slug) or _first_conflict(leaking, step.problem.mechanisms) or at_root
            if leak and step.decision.action != "conflict":
                step.decision = leak

    def _warnings(self) -> list[PlanWarning]:
        slug = self.campaign_slug
        duplicates = possible_duplicates(self.session, slug, self.campaign is None, self.steps) if slug else []
        changing = (step for step in self.steps if step.decision.action in ("revise", "update"))
        warnings = [*duplicates, *filter(None, map(LaterChanges(self.session).undone_by, changing))]
        # With errors, it is not known which files a pinned Contract seals.
        return warnings if self.errors else warnings + sealing_warnings(self.session, self.package.tree, self.steps)

    def _reconciliation(self, entries: list[ProblemEntry]) -> Reconciliation:
        slug, planned, current = self.named_campaign, self.package.campaign, self.campaign_state
        # An Implementation that takes another's place is listed as new, even if the store has had it before.
        new = {each.id for each in self.new_mechanisms}.union(each.after for each in self.checker_changes)
        reconciliation = reconciliation_of(
            campaign_entry(slug, planned, current, self.campaign_decision) if slug and (planned or current) else None,
            entries,
            [each for name, each in self.package.mechanisms.items() if name in new],
            self.checker_changes,
            self.warnings,
            self.described_evaluations,
        )
        if not entries:
            reconciliation.counts = count_actions([step.decision.action for step in self.steps])
        return reconciliation


def _first_conflict(conflicts: Mapping[str, Decision], mechanisms: list[Mechanism]) -> Decision | None:
    return next((conflicts[each.id] for each in mechanisms if each.id in conflicts), None)

"""Put a package beside the store's state, and decide everything that a publication would do."""

from functools import cached_property
from typing import cast

from ...cas.errors import TfpCasError
from ..model.findings import Finding
from ..model.records import CampaignState, Evaluation
from ..package.compile import Package
from ..package.file_tree import refusal
from ..package.mechanism import Mechanism
from ..state.session import Session
from .changes import Change, Field
from .decision import Decision, changed_campaign_fields, count_actions, decide, decide_campaign
from .duplicates import possible_duplicates
from .implementations import changed_choices, replacing
from .pins import Pins
from .reconciliation import CampaignEntry, NewMechanism, Reconciliation
from .sealing import Evaluations, leaks
from .step import Step

_CUSTOM_IMAGE = "A custom image needs the custom_verifier ability. Ask for it, or use a builtin or a script."


class Comparison:
    """Of a package that compiled with no errors. To publish it, make it inside the same transaction."""

    def __init__(self, session: Session, package: Package) -> None:
        self.session, self.package = session, package
        self.new_evaluations: dict[str, Evaluation] = {}
        tables = session.tables
        with session.store.reading():
            self.caller = session.caller()
            pins = Pins(session, package)
            problems, self.aliases = pins.resolve(), pins.aliases
            current = tables.problems.get_many([problem.slug for problem in problems])
            # All of a package's Problems are in one Campaign: the one it names, or a lone Problem's own.
            self.named_campaign = package.campaign.slug if package.campaign else problems[0].campaign
            self.campaign_slug = self.named_campaign or next((ref.value.campaign for ref in current.values()), None)
            self.campaign = tables.campaigns.get(self.campaign_slug) if self.campaign_slug else None
            stored = tables.mechanisms.get_many(package.mechanisms)
            self.new_mechanisms = [each for name, each in package.mechanisms.items() if name not in stored]
            self._replacing = replacing(changed_choices(session, self.new_owner, package.mechanisms.values()))
            self.errors = [*pins.errors, *self._missing_campaign(), *self._unpermitted_images()]

            campaign, caller = self.campaign_state, self.caller
            self.campaign_decision = decide_campaign(package.campaign, campaign, caller)
            self.steps: list[Step] = []
            for problem in problems:
                ref = current.get(problem.slug)
                self.steps.append(Step(problem, ref, decide(problem, ref.value if ref else None, campaign, caller)))
            if not pins.errors:
                self._check_sealing()
            slug = self.campaign_slug
            self.warnings = possible_duplicates(session, slug, campaign is None, self.steps) if slug else []

    @property
    def campaign_state(self) -> CampaignState | None:
        return self.campaign.value if self.campaign else None

    @property
    def new_owner(self) -> str:
        """Whose a created Problem is: an administrator acquires nothing in another user's Campaign."""
        return self.campaign.value.owner if self.campaign else self.caller.name

    @cached_property
    def reconciliation(self) -> Reconciliation:
        new = self._replacing.union(each.id for each in self.new_mechanisms)
        return Reconciliation(
            campaign=self._campaign_entry(),
            problems=[step.entry() for step in self.steps],
            counts=count_actions([step.decision.action for step in self.steps]),
            warnings=self.warnings,
            new_mechanisms=[
                NewMechanism(name, each.kind, each.source, each.title)
                for name, each in self.package.mechanisms.items()
                if name in new
            ],
        )

    @property
    def notes(self) -> list[Finding]:
        message = "This note explained the last revision, and would be published again. Rewrite or remove it."
        return self.package.notes + [
            Finding(step.problem.file, "/revision_note", "stale_revision_note", message)
            for step in self.steps
            if step.problem.revision_note and step.current and step.decision.action == "revise"
            if step.problem.revision_note == step.current.value.revision.note
        ]

    def refusal(self) -> TfpCasError | None:
        """Why this cannot be published, if it cannot."""
        if self.errors:
            only_images = all(error.message == _CUSTOM_IMAGE for error in self.errors)
            error = self.caller.lacks("custom_verifier", "use a custom image") if only_images else refusal(self.errors)
        elif conflict := self.reconciliation.refusal():
            error = conflict
        else:
            return None
        error.details.update(errors=self.errors, reconciliation=self.reconciliation)
        return error

    def _missing_campaign(self) -> list[Finding]:
        if self.package.campaign or not self.named_campaign or self.campaign:
            return []
        message = f"The store has no Campaign {self.named_campaign!r}. Publish its folder first."
        return [Finding(self.package.problems[0].file, "/campaign", "not_found", message)]

    def _unpermitted_images(self) -> list[Finding]:
        if "custom_verifier" in self.caller.abilities:
            return []
        files = {each.source for each in self.package.mechanisms.values() if each.plan.get("custom")}
        return [Finding(file, "/stages", "rule_violation", _CUSTOM_IMAGE) for file in sorted(files)]

    def _check_sealing(self) -> None:
        revising = [step for step in self.steps if step.decision.action in ("create", "revise")]
        if leaking := leaks(self.session, [step.problem for step in revising], self.new_mechanisms):
            self._refuse_leaks(leaking)
        if sealing := [step for step in revising if step.problem.sealed and step.decision.action != "conflict"]:
            evaluations = Evaluations(self.session, [step.problem for step in sealing])
            for step in sealing:
                joined = evaluations.join(step.problem, step.current.value.owner if step.current else self.new_owner)
                if isinstance(joined, Decision):
                    step.decision = joined
                else:
                    step.evaluation_id = joined
            self.new_evaluations = evaluations.new

    def _refuse_leaks(self, leaking: dict[str, Decision]) -> None:
        def first_leak(mechanisms: list[Mechanism]) -> Decision | None:
            return next((leaking[each.id] for each in mechanisms if each.id in leaking), None)

        at_root = first_leak(self.package.root.mechanisms.own)
        if at_root and self.campaign_decision.action != "conflict":
            self.campaign_decision = at_root
        for step in self.steps:
            leak = leaking.get(step.problem.slug) or first_leak(step.problem.mechanisms) or at_root
            if leak and step.decision.action != "conflict":
                step.decision = leak

    def _campaign_entry(self) -> CampaignEntry | None:
        planned, current, decision = self.package.campaign, self.campaign_state, self.campaign_decision
        if not self.named_campaign or not (planned or current):
            return None
        if decision.action == "conflict":
            return CampaignEntry(
                self.named_campaign, "conflict", reason=decision.reason, resolution=decision.resolution
            )
        if current is None:
            return CampaignEntry(self.named_campaign, "create")
        changes = [
            Change(cast(Field, name), False, getattr(current, name), getattr(planned, name))
            for name in (changed_campaign_fields(planned, current) if planned else ())
        ]
        return CampaignEntry(
            self.named_campaign,
            "update" if changes else "reuse",
            current.id,
            rests_on=decision.rests_on,
            changes=changes or None,
        )

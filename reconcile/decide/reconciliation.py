"""What a publication would do, in the spec's shape."""

from collections.abc import Iterable
from typing import cast

from msgspec import Struct

from ...cas.errors import TfpCasError
from ..model.findings import counted
from ..model.records import CampaignState, MechanismKind, Visibility
from ..model.task import Sealing
from ..package.mechanism import Mechanism
from ..package.plan import PlannedCampaign
from .changes import Change, Field
from .decision import Action, Authority, CampaignAction, Decision, changed_campaign_fields, count_actions


class ProblemEntry(Struct, omit_defaults=True, gc=False):
    slug: str
    action: Action
    problem_id: str | None = None
    current_revision_id: str | None = None
    next_revision_number: int | None = None
    code: str | None = None
    reason: str | None = None
    resolution: str | None = None
    rests_on: Authority | None = None
    changes: list[Change] | None = None
    # The current revision came from a hosted receipt, so its content is the author's word.
    adopted: bool = False
    # Who sees the change as soon as it is published. It is left out for private work, a noop and a conflict.
    visibility: Visibility = "private"
    # What a revise publishes as the reason for its revision.
    revision_note: str | None = None


class CampaignEntry(Struct, omit_defaults=True):
    slug: str
    action: CampaignAction
    campaign_id: str | None = None
    code: str | None = None
    reason: str | None = None
    resolution: str | None = None
    rests_on: Authority | None = None
    changes: list[Change] | None = None
    # Who sees an update as soon as it is published. It is left out for a private Campaign.
    visibility: Visibility = "private"


class NewMechanism(Struct, gc=False):
    id: str
    kind: MechanismKind
    file: str
    title: str


class PlanWarning(Struct, gc=False):
    """Something that is probably a slip, but stops nothing. `of` is the other Problem that it concerns."""

    code: str
    slug: str
    of: str
    message: str = ""


class CheckerChange(Struct, gc=False):
    """One Implementation takes another's place, for one stage of a Contract and one owner's Problems.

    `problems` is how many the new one would judge. `file` is the Contract's, or null if the package only pins it.
    """

    contract_id: str
    stage_key: str
    owner: str
    before: str
    after: str
    problems: int
    file: str | None


class NewEvaluation(Struct, gc=False):
    """A sealed dataset's first publication, which fixes its `policy` for good. `commitment` says that in words."""

    evaluation_id: str
    policy: Sealing
    problems: int
    commitment: str


class Reconciliation(Struct):
    campaign: CampaignEntry | None
    problems: list[ProblemEntry]
    counts: dict[Action, int]
    warnings: list[PlanWarning]
    new_mechanisms: list[NewMechanism]
    checker_changes: list[CheckerChange] = []
    new_evaluations: list[NewEvaluation] = []

    @property
    def conflicts(self) -> list[CampaignEntry | ProblemEntry]:
        entries: list[CampaignEntry | ProblemEntry | None] = [self.campaign]
        if self.counts["conflict"]:
            entries += self.problems
        return [entry for entry in entries if entry and entry.action == "conflict"]

    @property
    def has_conflicts(self) -> bool:
        return bool(self.counts["conflict"] or (self.campaign and self.campaign.action == "conflict"))

    @property
    def has_changes(self) -> bool:
        campaign_changes = self.campaign is not None and self.campaign.action != "reuse"
        problems_change = self.counts["noop"] < sum(self.counts.values())
        return campaign_changes or problems_change or bool(self.new_mechanisms or self.checker_changes)

    def refusal(self) -> TfpCasError | None:
        if not (conflicts := self.conflicts):
            return None
        first = f"{conflicts[0].slug}: {conflicts[0].reason}"
        return TfpCasError("conflict", f"{counted(len(conflicts), 'conflict')}, so nothing is published. {first}.")


def reconciliation_of(
    campaign: CampaignEntry | None,
    problems: list[ProblemEntry],
    new_mechanisms: Iterable[Mechanism] = (),
    checker_changes: Iterable[CheckerChange] = (),
    warnings: Iterable[PlanWarning] = (),
    new_evaluations: Iterable[NewEvaluation] = (),
) -> Reconciliation:
    return Reconciliation(
        campaign,
        problems,
        count_actions([entry.action for entry in problems]),
        list(warnings),
        [NewMechanism(each.id, each.kind, each.source, each.title) for each in new_mechanisms],
        list(checker_changes),
        list(new_evaluations),
    )


def campaign_entry(
    slug: str, planned: PlannedCampaign | None, current: CampaignState | None, decision: Decision
) -> CampaignEntry:
    if decision.action == "conflict":
        return CampaignEntry(
            slug, "conflict", code=decision.code, reason=decision.reason, resolution=decision.resolution
        )
    if current is None:
        return CampaignEntry(slug, "create")
    changes = [
        Change(cast(Field, name), False, getattr(current, name), getattr(planned, name))
        for name in (changed_campaign_fields(planned, current) if planned else ())
    ]
    entry = CampaignEntry(slug, "reuse", current.id or None, rests_on=decision.rests_on)
    if changes:
        entry.action, entry.changes, entry.visibility = "update", changes, current.visibility
    return entry

"""What a publication would do, in the spec's shape."""

from typing import Literal

from msgspec import Struct

from ...cas.errors import TfpCasError
from ..model.findings import counted
from ..model.records import MechanismKind
from .changes import Change
from .decision import Action, Authority, CampaignAction


class ProblemEntry(Struct, omit_defaults=True, gc=False):
    slug: str
    action: Action
    problem_id: str | None = None
    current_revision_id: str | None = None
    next_revision_number: int | None = None
    reason: str | None = None
    resolution: str | None = None
    rests_on: Authority | None = None
    changes: list[Change] | None = None
    # The current revision came from a hosted receipt, so its content is the author's word.
    adopted: bool = False


class CampaignEntry(Struct, omit_defaults=True):
    slug: str
    action: CampaignAction
    campaign_id: str | None = None
    reason: str | None = None
    resolution: str | None = None
    rests_on: Authority | None = None
    changes: list[Change] | None = None


class NewMechanism(Struct, gc=False):
    id: str
    kind: MechanismKind
    file: str
    title: str


class PossibleDuplicate(Struct, gc=False):
    code: Literal["possible_duplicate"]
    slug: str
    of: str


class Reconciliation(Struct):
    campaign: CampaignEntry | None
    problems: list[ProblemEntry]
    counts: dict[Action, int]
    warnings: list[PossibleDuplicate]
    new_mechanisms: list[NewMechanism]

    @property
    def conflicts(self) -> list[CampaignEntry | ProblemEntry]:
        entries: list[CampaignEntry | ProblemEntry | None] = [self.campaign]
        if self.counts["conflict"]:
            entries += self.problems
        return [entry for entry in entries if entry and entry.action == "conflict"]

    @property
    def has_changes(self) -> bool:
        campaign_changes = self.campaign is not None and self.campaign.action != "reuse"
        return campaign_changes or bool(self.new_mechanisms) or self.counts["noop"] < sum(self.counts.values())

    def refusal(self) -> TfpCasError | None:
        if not (conflicts := self.conflicts):
            return None
        first = f"{conflicts[0].slug}: {conflicts[0].reason}"
        return TfpCasError("conflict", f"{counted(len(conflicts), 'conflict')}, so nothing is published. {first}.")

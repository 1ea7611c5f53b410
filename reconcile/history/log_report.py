"""The report that `log` gives."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType

from ...cas.operations import Operation
from ..decide.changes import Change
from ..decide.reconciliation import Reconciliation
from ..explain.report import Cause, DiffReport
from ..model.reports import Report
from .events import Event


class LoggedRevision(Struct):
    id: str
    revision_number: int
    created_by: str
    proposed_by: str | None
    created_at: str
    changelog_md: str | None
    fingerprint: str
    adopted: bool
    changes: list[Change]
    causes: list[Cause]


class LoggedOperation(Struct):
    id: int
    command: str
    user: str
    at: str
    details: dict[str, Any]


def logged(operation: Operation) -> LoggedOperation:
    return LoggedOperation(operation.id, operation.command, operation.user, operation.at, operation.details)


class LoggedCheckerChange(Struct):
    """One stage's checker was replaced while the Problem kept its Contract. `before` and `after` are their ids.

    `revision_number` is the revision that was current once the operation had ended.
    """

    operation: int
    user: str
    at: str
    revision_number: int
    contract_id: str
    stage_key: str
    before: str
    after: str
    causes: list[Cause]


class LogReport(Report):
    """For a slug, it has `revisions`, `events` and `checker_changes`. For the whole store, it has `operations`.

    For one operation, it has that in `operations`, and an event for each Problem that it wrote. If that was a
    publication, it also has the `reconciliation` and the causes, as a diff has them.
    """

    revisions: list[LoggedRevision] | UnsetType = UNSET
    events: list[Event] | UnsetType = UNSET
    checker_changes: list[LoggedCheckerChange] | UnsetType = UNSET
    operations: list[LoggedOperation] | UnsetType = UNSET
    reconciliation: Reconciliation | UnsetType = UNSET
    causes: list[Cause] | UnsetType = UNSET
    campaign_causes: list[Cause] | UnsetType = UNSET
    checker_causes: list[Cause] | UnsetType = UNSET
    # A limit left out earlier entries.
    has_more: bool = False

    def as_diff(self) -> DiffReport | None:
        """What one publication did, in the form that a diff's renderers take."""
        if not self.reconciliation:
            return None
        return DiffReport(
            [],
            [],
            causes=self.causes or [],
            campaign_causes=self.campaign_causes or [],
            checker_causes=self.checker_causes or [],
            reconciliation=self.reconciliation,
            store=self.store,
        )

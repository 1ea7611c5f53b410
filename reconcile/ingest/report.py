"""What an ingest did."""

from typing import Literal

from ..decide.decision import Action
from ..model.findings import Finding
from ..model.reports import Report
from .rejects import Reject

OnRepeat = Literal["reject", "last"]

REJECTS_SHOWN = 10


class IngestReport(Report):
    campaign: str
    cursor: str
    dry_run: bool
    # Of this run's records. A conflict is among the rejected too.
    counts: dict[Action, int]
    # The records that earlier runs had passed, and those that this one did.
    resumed_after: int = 0
    records: int = 0
    superseded: int = 0
    possible_duplicates: int = 0
    # By this run and by any interrupted one before it, with the first few of them.
    rejected: int = 0
    first_rejects: list[Reject] = []
    # Since the cursor began: the lines of the rejects file.
    rejected_in_all: int = 0
    rejects_file: str | None = None
    # Why the real run would stop with stale_cursor. The counts are then those of --restart.
    needs_restart: str | None = None
    notes: list[Finding] = []

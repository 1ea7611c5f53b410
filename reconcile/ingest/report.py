"""What an ingest did, or would do."""

from ..decide.decision import Action
from ..decide.reconciliation import CheckerChange, NewEvaluation, PlanWarning
from ..explain.report import DiffReport
from ..model.ingest_records import Reject

REJECTS_SHOWN = 10
WARNINGS_SHOWN = 100


class IngestReport(DiffReport, kw_only=True):
    """The fields of a diff are filled only by a dry run."""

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
    first_warnings: list[PlanWarning] = []
    checker_changes: list[CheckerChange] = []
    # The first new sealed evaluation with each set of terms. Its `problems` counts all that have those terms.
    new_evaluations: list[NewEvaluation] = []
    # By this run and by any interrupted one before it, with the first few of them.
    rejected: int = 0
    first_rejects: list[Reject] = []
    # Since the cursor began: the lines of the rejects file.
    rejected_in_all: int = 0
    rejects_file: str | None = None
    # Open Problems that this cursor published, whose records are gone. Null if that cannot be told: the corpus
    # was not read to its end, or a rejected record gave no slug.
    absent: list[str] | None = None
    # In that last case, the Problems whose records are either gone or among those rejected.
    possibly_absent: list[str] = []
    # Why the real run would stop with stale_cursor. The report is then that of --restart.
    needs_restart: str | None = None

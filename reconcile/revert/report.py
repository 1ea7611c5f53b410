"""The report that `revert` gives."""

from ..decide.decision import Action
from ..explain.report import DiffReport


class RevertReport(DiffReport, kw_only=True):
    """The diff of going back to `reverted`, which is a revision, or the state before an operation.

    `kept` has the slugs of the Problems that the operation created, which stay published. `operation` is the number
    of the revert's own operation. It is null for a dry run, and if there was nothing to change.
    """

    reverted: str
    dry_run: bool
    counts: dict[Action, int]
    kept: list[str]
    operation: int | None = None

"""`--only` and `--exclude` narrow what a report shows, and never its counts or its outcome."""

import re
from collections.abc import Collection
from fnmatch import translate

from msgspec import Struct
from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ..decide.decision import ACTIONS
from ..decide.reconciliation import ProblemEntry
from ..model.findings import quoted, suggestion
from .report import DiffReport


class View(Struct, frozen=True):
    """What a report lists: one `problem`, `only` some actions, and no slug or file that a glob in `exclude` matches."""

    problem: str | None = None
    only: Collection[str] = ()
    exclude: Collection[str] = ()

    def __post_init__(self) -> None:
        if isinstance(self.only, str) or isinstance(self.exclude, str):
            raise TfpCasError("usage", "only and exclude each take a list of strings.")
        for action in self.only:
            if action not in ACTIONS:
                raise TfpCasError("usage", f"{quoted(action)} is not an action. {suggestion(action, ACTIONS)}")

    def narrow(self, report: DiffReport) -> DiffReport:
        whole = report.reconciliation
        if whole is None or not (self.problem is not None or self.only or self.exclude):
            return report
        entries = whole.problems
        if self.problem is not None:
            entries = [entry for entry in entries if entry.slug == self.problem]
            if not entries:
                nearest = suggestion(self.problem, (entry.slug for entry in whole.problems))
                raise TfpCasError("not_found", f"There is no Problem {quoted(self.problem)} here. {nearest}")
        if self.only:
            entries = [entry for entry in entries if entry.action in self.only]
        excluded: set[str] = set()
        if self.exclude:
            matches = re.compile("|".join(map(translate, self.exclude))).match
            excluded = {cause.id for cause in report.causes if matches(cause.file)}
            entries = [entry for entry in entries if not matches(entry.slug)]
            entries = [entry for entry in entries if not (own := _causes_of(entry)) or not excluded.issuperset(own)]
        wanted = {name for entry in entries if entry.changes for name in _causes_of(entry)} - excluded
        slugs = {entry.slug for entry in entries}
        warnings = [each for each in whole.warnings if each.slug in slugs]
        causes = [cause for cause in report.causes if cause.id in wanted]
        return replace(
            report,
            causes=causes,
            hidden_causes=report.hidden_causes + len(report.causes) - len(causes),
            reconciliation=replace(whole, problems=entries, warnings=warnings),
            hidden=report.hidden + len(whole.problems) - len(entries),
        )


EVERYTHING = View()


def _causes_of(entry: ProblemEntry) -> list[str]:
    return [name for change in entry.changes or () for name in change.causes or ()]

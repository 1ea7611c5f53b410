from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .base import RegistryBase

if TYPE_CHECKING:
    from ..export.exporting import ExportReport
    from ..history.moments import Moment
    from ..history.where_used import UsingRevision, WhereUsedReport
    from ..hosted.aliasing import AliasReport
    from ..hosted.hosted_receipt import ReceiptSource
    from ..package.file_tree import Source
    from ..publish.receipt import DraftReport


class SimulationMethods(RegistryBase):
    def adopt(
        self,
        files: Source,
        receipt: ReceiptSource,
        *,
        expect: str | None = None,
        select: Sequence[str] | None = None,
        replace_checker: bool = False,
        fresh: bool = False,
    ) -> DraftReport:
        """Publish under the ids and revision numbers in a hosted draft's receipt: a JSON file, or its document."""
        from ..decide.preparation import PlanOptions
        from ..hosted.adopting import adopt

        return self._run(adopt, files, receipt, expect, PlanOptions(select, replace_checker, fresh))

    def alias(self, hosted_id: str, path: str | os.PathLike[str] | None = None, *, opaque: bool = False) -> AliasReport:
        """Map a hosted id onto the mechanism in `path` or, with `opaque`, admit it without its content."""
        from ..hosted.aliasing import alias

        return self._run(alias, hosted_id, None if path is None else Path(path), opaque=opaque)

    def export(
        self,
        folder: str | os.PathLike[str],
        *,
        campaign: str | None = None,
        problem: str | None = None,
        since: int | str | None = None,
        limit: int | None = None,
        at: Moment | None = None,
        include_sealed: bool = False,
    ) -> ExportReport:
        """Write Problems to a new or empty folder. `since` is an operation's number, or a report's `next`.

        With `at`, an operation's number or a time, the Problems are as they stood then.
        """
        from ..export.exporting import export

        return self._run(
            export,
            Path(folder),
            campaign=campaign,
            problem=problem,
            since=since,
            limit=limit,
            at=at,
            include_sealed=include_sealed,
        )

    def where_used(self, name: str) -> WhereUsedReport:
        """The mechanisms and revisions that hold an object or pin a mechanism. `name` is a hash or an id."""
        from ..history.where_used import where_used

        return self._run(where_used, name)

    def iter_where_used(self, name: str) -> tuple[WhereUsedReport, Iterator[UsingRevision]]:
        """`where_used` with its revisions as a stream. The report's totals are whole once that has been read."""
        from ..history.where_used import using_mechanisms, using_revisions

        report = self._run(using_mechanisms, name)
        return report, using_revisions(self.session, report)

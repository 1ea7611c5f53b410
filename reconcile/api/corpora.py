"""The methods of `Registry` that bring many Problems into a store, and write them back out."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from msgspec import UNSET

from .opening import Opening

if TYPE_CHECKING:
    from ..export.exporting import ExportReport
    from ..history.moments import Moment
    from ..hosted.aliasing import AliasReport
    from ..hosted.hosted_receipt import ReceiptSource
    from ..ingest.options import OnRepeat
    from ..ingest.report import IngestReport
    from ..ingest.sources.options import ReadOptions, Sources
    from ..manage.cursor_editing import CursorReport, CursorsReport
    from ..package.file_tree import Source
    from ..publish.receipt import DraftReport

DEFAULT_BATCH = 1000


class Corpora(Opening):
    """Corpora, cursors, exports and hosted ids."""

    def ingest(
        self,
        file: Sources,
        campaign: str | os.PathLike[str],
        *,
        batch: int = DEFAULT_BATCH,
        cursor: str | None = None,
        restart: bool = False,
        dry_run: bool = False,
        on_repeat: OnRepeat = "reject",
        expect: str | None = None,
        replace_checker: bool = False,
        problem: str | None = None,
        only: Collection[str] = (),
        exclude: Collection[str] = (),
        **reading: Unpack[ReadOptions],
    ) -> IngestReport:
        """Publish a Problem for each new record, through the template in the folder `campaign`.

        `file` is a path, a list of paths, or an iterable of mappings, which needs a `cursor`. Rejected records, or a
        file that is cut short, make the report's `ok` false. What stops the run is raised.
        """
        from ..explain.narrowing import View
        from ..ingest.ingesting import ingest
        from ..ingest.options import IngestOptions

        view = View(problem, only or (), exclude or ())
        options = IngestOptions(batch, cursor, restart, dry_run, on_repeat, expect, replace_checker, view)
        return self._run(ingest, file, Path(campaign), options, reading)

    def cursor(self, name: str) -> Any:
        """The cursor's JSON value, or None if it was never set."""
        from ..state.cursors import read_cursor

        return self._run(read_cursor, name)

    def get_cursor(self, name: str) -> CursorReport:
        """The same value, in the report of `cursor get`."""
        from ..manage.cursor_editing import get_cursor

        return self._run(get_cursor, name)

    def set_cursor(self, name: str, value: Any, *, expected: Any = UNSET) -> CursorReport:
        """Move a cursor with no batch: only from `expected`, if that is given."""
        from ..manage.cursor_editing import set_cursor

        return self._run(set_cursor, name, value, expected)

    def cursors(self) -> CursorsReport:
        """List this user's cursors."""
        from ..manage.cursor_editing import list_cursors

        return self._run(list_cursors)

    def remove_cursor(self, name: str) -> CursorReport:
        """Forget a cursor. What it published stays."""
        from ..manage.cursor_editing import remove_cursor

        return self._run(remove_cursor, name)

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

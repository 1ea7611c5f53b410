from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Unpack

from msgspec import UNSET

from ..state.cursors import read_cursor
from .base import RegistryBase

if TYPE_CHECKING:
    from ..ingest.options import OnRepeat
    from ..ingest.remote_messages import IngestAnswer, IngestCall
    from ..ingest.report import IngestReport
    from ..ingest.sources.options import ReadOptions, Sources
    from ..manage.cursor_editing import CursorReport, CursorsReport

DEFAULT_BATCH = 1000


class GeneratorMethods(RegistryBase):
    def cursor(self, name: str) -> Any:
        """The cursor's JSON value, or None if it was never set."""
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

    def ingest_rendered(self, call: IngestCall, parts: IO[bytes]) -> IngestAnswer:
        """For a server: one step of a client's `ingest`, whose records are in `parts` with the template filled in."""
        from ..ingest.remote_server import ingest_rendered

        return self._run(ingest_rendered, call, parts)

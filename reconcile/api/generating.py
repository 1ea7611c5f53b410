from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import UNSET

from ..state.cursors import read_cursor
from .base import RegistryBase

if TYPE_CHECKING:
    from ..ingest.report import IngestReport, OnRepeat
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
        file: str | os.PathLike[str],
        campaign: str | os.PathLike[str],
        *,
        batch: int = DEFAULT_BATCH,
        cursor: str | None = None,
        restart: bool = False,
        dry_run: bool = False,
        on_repeat: OnRepeat = "reject",
    ) -> IngestReport:
        """Publish a Problem for each new record of `file`, through the template in the folder `campaign`.

        Rejected records, or a file that is cut short, make the report's `ok` false. What stops the run is raised.
        """
        from ..ingest.ingesting import ingest

        return self._run(
            ingest,
            os.fspath(file),
            Path(campaign),
            batch=batch,
            cursor=cursor,
            restart=restart,
            dry_run=dry_run,
            on_repeat=on_repeat,
        )

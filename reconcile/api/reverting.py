from __future__ import annotations

from typing import TYPE_CHECKING

from .base import RegistryBase

if TYPE_CHECKING:
    from ..revert.report import RevertReport


class HistoryMethods(RegistryBase):
    def revert(
        self,
        name: str | None = None,
        *,
        operation: int | None = None,
        dry_run: bool = False,
        expect: str | None = None,
        replace_checker: bool = False,
        note: str | None = None,
    ) -> RevertReport:
        """Publish the revision `SLUG@N` again, or take back what an `operation` published.

        A dry run gives the diff, and its `diff_id` for `expect`. `note` is the new revisions' note.
        """
        from ..revert.reverting import revert

        return self._run(
            revert, name, operation, dry_run=dry_run, expect=expect, replace_checker=replace_checker, note=note
        )

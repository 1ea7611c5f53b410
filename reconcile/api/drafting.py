from __future__ import annotations

from typing import TYPE_CHECKING

from .base import RegistryBase

if TYPE_CHECKING:
    from ..manage.cursors import CursorMove
    from ..package.file_tree import Source
    from ..publish.receipt import DraftReport


class DraftMethods(RegistryBase):
    def draft(self, files: Source, *, expect: str | None = None, cursor: CursorMove | None = None) -> DraftReport:
        """Validate and publish in one transaction, which also moves `cursor`. `expect` is a plan hash to insist on."""
        from ..publish.drafting import draft

        return self._run(draft, files, expect, cursor)

    publish = draft

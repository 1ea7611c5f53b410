from __future__ import annotations

from typing import TYPE_CHECKING

from .base import RegistryBase

if TYPE_CHECKING:
    from ..explain.diffing import DiffReport
    from ..package.file_tree import Source


class DiffMethods(RegistryBase):
    def diff(self, files: Source) -> DiffReport:
        """Say what `draft` would do, and why. Errors and conflicts are reported, not raised."""
        from ..explain.diffing import diff

        return self._run(diff, files)

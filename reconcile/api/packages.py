from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from .base import RegistryBase

if TYPE_CHECKING:
    from ..model.findings import Finding
    from ..package.file_tree import FileTree, Source
    from ..package.linting import LintReport
    from ..package.scaffold import InitReport


class PackageMethods(RegistryBase):
    def init(self, folder: str | os.PathLike[str], *, campaign: bool = False) -> InitReport:
        """Write a Problem package, or a Campaign folder, that lints clean."""
        from ..package.scaffold import scaffold

        return self._run(lambda _: scaffold(Path(folder), campaign=campaign))

    def lint(self, files: Source, *, fix: bool = False) -> LintReport:
        """Check a package and give its plan. Its errors are reported, not raised."""
        from ..package.linting import lint

        return self._run(lambda session: lint(files, _template_errors, fix=fix, progress=session.progress))


def _template_errors(tree: FileTree) -> list[Finding]:
    # Jinja is loaded only for a package that has a template.
    from ..ingest.template_files import template_errors

    return template_errors(tree)

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from .base import RegistryBase

if TYPE_CHECKING:
    from ..ingest.sources.options import ReadOptions, Sources
    from ..model.findings import Finding
    from ..package.file_tree import FileTree, Source
    from ..package.linting import LintReport
    from ..package.scaffold import InitReport


class PackageMethods(RegistryBase):
    def init(
        self,
        folder: str | os.PathLike[str],
        *,
        campaign: bool = False,
        checker: bool = False,
        sealed_benchmark: bool = False,
        source: Sources | None = None,
        seal: Sequence[str] = (),
        **reading: Unpack[ReadOptions],
    ) -> InitReport:
        """Write a package that lints clean: a Problem, a Campaign, or with `source` a Campaign that ingests it."""
        from ..ingest.starters.initialising import init

        return self._run(
            lambda session: init(
                Path(folder),
                session.clock().now,
                campaign=campaign,
                checker=checker,
                benchmark=sealed_benchmark,
                source=source,
                seal=seal,
                reading=reading,
            )
        )

    def lint(self, files: Source, *, fix: bool = False, lazy_plan: bool = False) -> LintReport:
        """Check a package and give its plan. Its errors are reported, not raised.

        With `lazy_plan`, `plan.problems` is no list, but decodes each Problem on use, which saves memory.
        """
        from ..package.linting import lint

        return self._run(
            lambda session: lint(files, _template_errors, fix=fix, lazy_plan=lazy_plan, progress=session.progress)
        )


def _template_errors(tree: FileTree) -> list[Finding]:
    # Jinja is loaded only for a package that has a template.
    from ..ingest.template_files import template_errors

    return template_errors(tree)

"""The methods of `Registry` that say what would change, and publish an earlier state again."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .opening import Opening

if TYPE_CHECKING:
    from ..explain.report import DiffReport
    from ..package.file_tree import Source
    from ..revert.report import RevertReport


class Comparing(Opening):
    """Comparing and reverting."""

    def diff(
        self,
        files: Source,
        *,
        select: Sequence[str] | None = None,
        replace_checker: bool = False,
        fresh: bool = False,
        absent: bool = False,
        rejudge: bool = False,
        problem: str | None = None,
        only: Collection[str] = (),
        exclude: Collection[str] = (),
    ) -> DiffReport:
        """Say what `draft` would do, and why. Errors and conflicts are reported, not raised.

        `select` takes only the Problems whose slugs its globs match. `replace_checker` lets the package replace the
        checker of other Problems that have the same Contract. `fresh` reads every file, whatever is cached.
        `absent` also lists the Campaign's open Problems that the package leaves out.
        `rejudge` also runs the recorded answers through the package's checkers, and says which results would change.
        """
        from ..decide.preparation import PlanOptions
        from ..explain.absent import diff_with_absent
        from ..explain.diffing import diff
        from ..explain.narrowing import View
        from ..solve.outdating import with_rejudge_note

        options = PlanOptions(select, replace_checker, fresh)
        report = self._run(diff_with_absent if absent else diff, files, View(problem, only, exclude), options)
        if rejudge:
            from ..solve.previewing import with_rejudged

            return self._run(with_rejudged, report, files, options)
        return self._run(with_rejudge_note, report)

    def diff_revisions(
        self,
        before: str,
        after: str,
        *,
        problem: str | None = None,
        only: Collection[str] = (),
        exclude: Collection[str] = (),
    ) -> DiffReport:
        """Compare two revisions, each named `SLUG@N` or `SLUG`."""
        from ..explain.comparing import compare_revisions
        from ..explain.narrowing import View

        return self._run(compare_revisions, before, after, View(problem, only, exclude))

    def diff_packages(
        self,
        before: Source,
        after: Source,
        *,
        problem: str | None = None,
        only: Collection[str] = (),
        exclude: Collection[str] = (),
    ) -> DiffReport:
        """Say what publishing `after` would do to a store that held only `before`."""
        from ..explain.comparing import compare_packages
        from ..explain.narrowing import View

        return self._run(compare_packages, before, after, View(problem, only, exclude))

    def diff_git(
        self,
        folder: str | os.PathLike[str],
        commits: str,
        *,
        problem: str | None = None,
        only: Collection[str] = (),
        exclude: Collection[str] = (),
    ) -> DiffReport:
        """Compare a folder at git's commit `A` with the folder now, or over `A..B` or `A...B`. It needs no store."""
        from ..explain.git_diffing import diff_git
        from ..explain.narrowing import View

        return self._run(diff_git, Path(folder), commits, View(problem, only, exclude))

    def watch(
        self,
        folder: str | os.PathLike[str],
        *,
        select: Sequence[str] | None = None,
        replace_checker: bool = False,
        problem: str | None = None,
        only: Collection[str] = (),
        exclude: Collection[str] = (),
        awaited_store: Path | None = None,
    ) -> Iterator[DiffReport]:
        """`diff` now, and again whenever its report changes. With no store, one made at `awaited_store` is taken up."""
        from ..decide.preparation import PlanOptions
        from ..explain.narrowing import View
        from ..explain.watching import watch

        return self._run(
            watch, Path(folder), View(problem, only, exclude), awaited_store, PlanOptions(select, replace_checker)
        )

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

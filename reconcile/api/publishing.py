"""The methods of `Registry` that write a package, check it and publish it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from .opening import Opening

if TYPE_CHECKING:
    from ..ingest.sources.options import ReadOptions, Sources
    from ..model.findings import Finding
    from ..package.file_tree import FileTree, Source
    from ..package.linting import LintReport
    from ..package.scaffold import InitReport
    from ..publish.kept_packages import KeptPackages
    from ..publish.receipt import DraftReport, Receipt
    from ..publish.terms import ShardTerms
    from ..publish.upload_records import UploadsReport
    from ..publish.uploads import ValidationReport
    from ..shards.sending import OnShard
    from ..state.cursors import CursorMove


class Publishing(Opening):
    """Writing and publishing a package."""

    def init(
        self,
        folder: str | os.PathLike[str],
        *,
        campaign: bool = False,
        checker: bool = False,
        sealed_benchmark: bool = False,
        source: Sources | None = None,
        seal: Sequence[str] = (),
        public: Sequence[str] = (),
        **reading: Unpack[ReadOptions],
    ) -> InitReport:
        """Write a package that lints clean: a Problem, a Campaign, or with `source` a Campaign that ingests it.

        A field that is named like an answer is left out, unless `seal` hides it or `public` shows it.
        """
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
                public=public,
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

    def draft(
        self,
        files: Source,
        *,
        expect: str | None = None,
        select: Sequence[str] | None = None,
        replace_checker: bool = False,
        cursor: CursorMove | None = None,
        shard_problems: int | None = None,
        shard_bytes: int | None = None,
        fresh: bool = False,
        verify: bool = False,
        on_shard: OnShard | None = None,
    ) -> DraftReport:
        """Validate and publish in one transaction, which also moves `cursor`.

        `expect` is the `diff_id` of a diff, to publish exactly what that showed, or a plan hash. `select` and
        `replace_checker` are as in `diff`.

        With a ceiling on shards, each shard is one transaction, and a folder's next draft skips those that the store
        still holds, unless `fresh` or `verify`. `fresh` also reads every file, whatever is cached.
        """
        from ..decide.preparation import PlanOptions

        options = PlanOptions(select, replace_checker, fresh)
        if shard_problems is None and shard_bytes is None:
            from ..publish.drafting import draft

            return self._run(draft, files, expect, cursor, options)
        from ..package.shard_cutting import ceilings_of
        from ..shards.local import draft_in_shards
        from ..shards.sending import Sharding

        sharding = Sharding(ceilings_of(shard_problems, shard_bytes), fresh, verify, on_shard)
        return self._run(draft_in_shards, files, expect, cursor, options, sharding)

    publish = draft

    def upload(
        self,
        files: Source,
        *,
        select: Sequence[str] | None = None,
        replace_checker: bool = False,
        lazy_plan: bool = False,
    ) -> ValidationReport:
        """Validate a package and save a copy, to apply later. Errors and conflicts are reported, not raised.

        `lazy_plan` is as in `lint`.
        """
        from ..decide.preparation import PlanOptions
        from ..publish.uploads import upload

        return self._run(upload, files, PlanOptions(select, replace_checker), lazy_plan)

    def validate(
        self,
        upload_id: str,
        *,
        replace_checker: bool = False,
        with_plan: bool = True,
        kept: KeptPackages | None = None,
        terms: ShardTerms | None = None,
        lazy_plan: bool = False,
    ) -> ValidationReport:
        """Reconcile a saved upload again, with the store as it is now. `kept` saves `apply` from compiling it again."""
        from ..publish.uploads import validate

        return self._run(validate, upload_id, with_plan, kept, replace_checker, terms, lazy_plan)

    def uploads(self) -> UploadsReport:
        """List saved uploads, newest first."""
        from ..publish.upload_records import list_uploads

        return self._run(list_uploads)

    def remove_uploads(self, upload_ids: str | Sequence[str]) -> UploadsReport:
        """Remove uploads that have not been published: all of them, or none."""
        from ..publish.upload_records import remove_uploads

        return self._run(remove_uploads, [upload_ids] if isinstance(upload_ids, str) else upload_ids)

    def apply(
        self,
        upload_id: str,
        plan_hash: str,
        *,
        cursor: CursorMove | None = None,
        kept: KeptPackages | None = None,
        terms: ShardTerms | None = None,
    ) -> Receipt:
        """Publish a saved upload, unless something that it observed has changed."""
        from ..publish.applying import apply

        return self._run(apply, upload_id, plan_hash, cursor, kept, terms)


def _template_errors(tree: FileTree) -> list[Finding]:
    # Jinja is loaded only for a package that has a template.
    from ..ingest.template_lint import template_errors

    return template_errors(tree)

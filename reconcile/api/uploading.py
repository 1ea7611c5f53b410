from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .base import RegistryBase

if TYPE_CHECKING:
    from ..package.file_tree import Source
    from ..publish.kept_packages import KeptPackages
    from ..publish.receipt import Receipt
    from ..publish.terms import ShardTerms
    from ..publish.upload_records import UploadsReport
    from ..publish.uploads import ValidationReport
    from ..state.cursors import CursorMove


class UploadMethods(RegistryBase):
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

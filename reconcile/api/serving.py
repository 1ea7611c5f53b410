from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from .base import RegistryBase

if TYPE_CHECKING:
    from ..explain.diffing import DiffReport
    from ..manage.tokens import IdentityReport
    from ..manage.users import UserReport
    from ..publish.kept_packages import KeptPackages
    from ..shards.approval import Approval
    from ..shards.checkpoints import Confirmation, ShardCheckpoint
    from ..shards.pinned_seals import SealedSlotsReport


class ServingMethods(RegistryBase):
    def prepare_to_serve(self) -> str:
        """Make the store if it is missing, refuse one that cannot be opened, and give its name."""
        self.session.is_served = True
        self._run(lambda session: session.create_store())
        self._run(lambda session: session.store)
        return self.session.store_name or ""

    def identity(self) -> IdentityReport:
        """Which store this is, and what the caller may do in it."""
        from ..manage.tokens import identity

        return self._run(identity)

    def reserve_upload(self, size_bytes: int) -> str:
        """Give the id under which to send a ZIP of this size, or refuse it as too large or past the caller's quota."""
        from ..publish.received import reserve_upload

        return self._run(reserve_upload, size_bytes)

    def receive_archive(self, upload_id: str, archive: bytes) -> None:
        """Save the files of a ZIP as an upload that has yet to be validated."""
        from ..publish.received import receive_archive

        self._run(receive_archive, upload_id, archive)

    def set_quota(self, name: str, size: int | str) -> UserReport:
        """Set how many bytes a user may store: a number, a size such as `500MB`, `unlimited` or `default`."""
        from ..manage.quota_editing import set_quota

        return self._run(set_quota, name, size)

    def diff_upload(
        self,
        upload_id: str,
        *,
        other_upload_ids: Sequence[str] = (),
        replace_checker: bool = False,
        problem: str | None = None,
        lenders: Collection[str] = (),
    ) -> DiffReport:
        """`diff`, of a saved upload. If that is one shard of a package, `other_upload_ids` are the other shards.

        `lenders` names Problems to leave out of the report, while others may still pin their Skills and Contracts.
        """
        from ..shards.archives import diff_uploads
        from ..solve.outdating import with_rejudge_note

        report = self._run(diff_uploads, [upload_id, *other_upload_ids], problem, replace_checker, lenders)
        return self._run(with_rejudge_note, report)

    def approve_uploads(
        self,
        upload_ids: Sequence[str],
        *,
        expect: str | None = None,
        replace_checker: bool = False,
        kept: KeptPackages | None = None,
    ) -> Approval:
        """Check the uploaded shards of a package together, and raise what must stop the first from being published.

        It gives the `terms` to pass to `validate` and `apply` for each.
        """
        from ..shards.archives import approve_uploads

        return self._run(approve_uploads, upload_ids, expect, replace_checker, kept)

    def confirm_shard(self, claim: ShardCheckpoint) -> Confirmation:
        """Whether the store still holds all that a shard published, so that a resumed draft may skip it."""
        from ..shards.checkpoints import confirm

        return self._run(confirm, claim)

    def sealed_slots(self, contract_ids: list[str]) -> SealedSlotsReport:
        """Which reference slots each of these published Contracts seals."""
        from ..shards.pinned_seals import sealed_slots

        return self._run(sealed_slots, contract_ids)

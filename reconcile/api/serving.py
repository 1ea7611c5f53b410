from __future__ import annotations

from collections.abc import Callable, Collection
from typing import IO, TYPE_CHECKING

from .base import RegistryBase

if TYPE_CHECKING:
    from ...cas.blob import Blob
    from ..explain.diffing import DiffReport
    from ..manage.tokens import Grant, IdentityReport, TokenReport, TokensReport
    from ..model.progress import Progress
    from ..remote.registry import RemoteRegistry
    from ..shards.checkpoints import Confirmation, ShardCheckpoint
    from ..shards.pinned_seals import SealedSlotsReport


class ServingMethods(RegistryBase):
    @staticmethod
    def connect(
        url: str, *, token: str | None = None, progress: Progress | None = None, on_retry: Callable[[str], None] | None = None
    ) -> RemoteRegistry:
        """Use the store that a server offers, through `diff` and `draft`. `token` is TFP_CAS_TOKEN by default.

        `on_retry` is given a sentence whenever a call has failed and will be made again.
        """
        from ..remote.registry import RemoteRegistry

        return RemoteRegistry(url, token=token, progress=progress, on_retry=on_retry)

    def issue_token(self, name: str) -> TokenReport:
        """Make a token that carries the abilities that the user has now. Only its hash is stored."""
        from ..manage.tokens import issue_token

        return self._run(issue_token, name)

    def tokens(self) -> TokensReport:
        """List the tokens that have not been revoked."""
        from ..manage.tokens import list_tokens

        return self._run(list_tokens)

    def revoke_token(self, token_or_id: str) -> TokensReport:
        """Revoke one token."""
        from ..manage.tokens import revoke_token

        return self._run(revoke_token, token_or_id)

    def prepare_to_serve(self) -> str:
        """Make the store if it is missing, refuse one that cannot be opened, and give its name."""
        self._run(lambda session: session.create_store())
        return str(self._run(lambda session: session.store).folder)

    def authenticate(self, token: str) -> Grant | None:
        """Whom a token stands for, or None if it is unknown or revoked."""
        from ..manage.tokens import authenticate

        return self._run(authenticate, token)

    def identity(self) -> IdentityReport:
        """Which store this is, and what the caller may do in it."""
        from ..manage.tokens import identity

        return self._run(identity)

    def receive_archive(self, upload_id: str, archive: Blob, stream: IO[bytes]) -> None:
        """Save a ZIP as an upload that has yet to be validated."""
        from ..shards.archives import receive_archive

        self._run(receive_archive, upload_id, archive, stream)

    def diff_upload(self, upload_id: str, *, problem: str | None = None, lenders: Collection[str] = ()) -> DiffReport:
        """`diff`, of a saved upload. Of the Problems named in `lenders`, only the mechanisms count."""
        from ..shards.archives import diff_upload

        return self._run(diff_upload, upload_id, problem, lenders)

    def confirm_shard(self, claim: ShardCheckpoint) -> Confirmation:
        """Whether the store still holds all that a shard published."""
        from ..shards.checkpoints import confirm

        return self._run(confirm, claim)

    def sealed_slots(self, contract_ids: list[str]) -> SealedSlotsReport:
        """Which slots these Contracts seal."""
        from ..shards.pinned_seals import sealed_slots

        return self._run(sealed_slots, contract_ids)

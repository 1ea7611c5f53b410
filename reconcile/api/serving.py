"""The methods of `Registry` that a server calls to take in files and answer clients."""

from __future__ import annotations

from collections.abc import Collection, Generator, Sequence
from typing import IO, TYPE_CHECKING

from .opening import Opening

if TYPE_CHECKING:
    from ...cas.blob import Blob
    from ..explain.report import DiffReport
    from ..ingest.remote_messages import IngestAnswer, IngestCall
    from ..propose.reports import ProposalReport
    from ..publish.kept_packages import KeptPackages
    from ..shards.approval import Approval
    from ..shards.checkpoints import Confirmation, ShardCheckpoint
    from ..shards.pinned_seals import SealedSlotsReport


class Serving(Opening):
    """For servers: uploads and remote calls."""

    def prepare_to_serve(self) -> str:
        """Make the store if it is missing, refuse one that cannot be opened, and give its name."""
        self.session.is_served = True
        self._run(lambda session: session.create_store())
        self._run(lambda session: session.store)
        return self.session.store_name or ""

    def register_server(self, url: str, *, new_key: bool = False) -> bytes:
        """Record a server's address, for invitations, and give the key with which this store's servers sign URLs."""
        from ..manage.servers import register_server

        return self._run(register_server, url, new_key)

    def reserve_upload(self, size_bytes: int) -> str:
        """Give the id under which to send a ZIP of this size, or refuse it as too large or past the caller's quota."""
        from ..publish.received import reserve_upload

        return self._run(reserve_upload, size_bytes)

    def receive_archive(self, upload_id: str, archive: bytes) -> None:
        """Save the files of a ZIP as an upload that has yet to be validated."""
        from ..publish.received import receive_archive

        self._run(receive_archive, upload_id, archive)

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

    def propose_upload(
        self, upload_id: str, *, select: Sequence[str] | None = None, prepare: bool = True
    ) -> ProposalReport:
        """`propose` the files of a saved upload."""
        from ..propose.proposing import propose_upload

        return self._run(propose_upload, upload_id, select, prepare=prepare)

    def reserve_artifact(self, filename: str, size_bytes: int) -> str:
        """Check a file that is about to be sent to a server, and give the id to receive it under."""
        from ..solve.artifacts import reserve_artifact

        return self._run(reserve_artifact, filename, size_bytes)

    def receive_artifact(self, artifact_id: str, filename: str, blob: Blob, stream: IO[bytes]) -> None:
        """Save a file that was sent to a server, so that its sender can submit it by id."""
        from ..solve.artifacts import receive_artifact

        self._run(receive_artifact, artifact_id, filename, blob, stream)

    def ingest_rendered(self, call: IngestCall, parts: IO[bytes]) -> IngestAnswer:
        """One step of a client's `ingest`, whose records are in `parts` with the template filled in."""
        from ..ingest.remote_server import ingest_rendered

        return self._run(ingest_rendered, call, parts)

    def admit_remote_call(self, method: str) -> tuple[int, bool]:
        """Refuse a method that is not offered, or give the most bytes that its call may send.

        The second value says whether it is slow work.
        """
        from ..remote.answering import admit

        return self._run(admit, type(self), method)

    def answer_remote_call(self, method: str, body: IO[bytes]) -> Generator[bytes]:
        """Run the method that a `Registry.connect` client has called, and give the answer in pieces."""
        from ..remote.answering import answer

        return answer(self, method, body)

"""A served store, as a place to send shards."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from ...cas.errors import TfpCasError
from ...reconcile import CursorMove
from ...reconcile.package.compile import Package
from ...reconcile.publish.receipt import Receipt
from ...reconcile.publish.uploads import ValidationReport
from ...reconcile.serving.tokens import IdentityReport
from ...reconcile.shards.claims import Claim, Confirmation
from ...reconcile.shards.pinned_seals import SealedSlotsReport, require_no_sealed_copy
from ...reconcile.shards.sending import Delivery, Parcel
from ...reconcile.shards.shard import Shard
from ...reconcile.shards.zipping import require_sendable, zipped
from .connection import Connection, Unreachable, error_of
from .messages import Refusal
from .retrying import with_retries

T = TypeVar("T")


class RemoteDestination:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.identity, _ = with_retries(connection.url, self._greet)
        self.store_id = self.identity.store_id

    def vet(self, package: Package, shards: Sequence[Shard]) -> None:
        for shard in shards:
            require_sendable(shard)
        require_no_sealed_copy(package, lambda ids: self._ask("get_sealed_slots", SealedSlotsReport, contract_ids=ids))

    def confirm(self, claim: Claim) -> Confirmation:
        return self._ask("confirm_shard", Confirmation, claim=claim)

    def deliver(self, parcels: Sequence[Parcel]) -> Iterator[Delivery]:
        for (shard, cursor), archive in zip(parcels, archives_of([shard for shard, _ in parcels]), strict=True):
            sender = _Sender(self._connection, shard, archive, cursor)
            receipt, attempts = with_retries(shard.id, sender.attempt)
            yield Delivery(receipt, attempts, sender.upload_id)

    def _greet(self) -> IdentityReport:
        try:
            self._connection.initialize()
        except Unreachable as fault:
            # Before any answer, this is far more often a wrong address than a passing fault.
            raise TfpCasError("io_error", f"{self._connection.url}: {fault} Check the URL and the server.") from None
        return self._connection.call("get_identity", IdentityReport)

    def _ask(self, tool: str, result_type: type[T], **arguments: Any) -> T:
        return with_retries(tool, partial(self._connection.call, tool, result_type, **arguments))[0]


def archives_of(shards: Sequence[Shard]) -> Iterator[bytes]:
    """Each shard's ZIP. The next is made while the server works on this one."""
    if shards:
        with ThreadPoolExecutor(1) as zipper:
            ready = zipper.submit(zipped, shards[0])
            for shard in shards[1:]:
                archive, ready = ready.result(), zipper.submit(zipped, shard)
                yield archive
            yield ready.result()


class _Sender:
    def __init__(self, connection: Connection, shard: Shard, archive: bytes, cursor: CursorMove | None) -> None:
        self._connection, self._archive, self._cursor = connection, archive, cursor
        self._plan_hash = shard.package.plan_hash
        self.upload_id: str | None = None

    def attempt(self) -> Receipt:
        # A publication whose answer was lost may have moved the cursor, and only its own upload can say so.
        if not (self._cursor and self.upload_id):
            self.upload_id = self._validated_upload()
        arguments = {"upload_id": self.upload_id, "plan_hash": self._plan_hash}
        try:
            return self._connection.call("publish_authoring_upload", Receipt, **arguments, cursor=self._cursor)
        except TfpCasError:
            self.upload_id = None
            raise

    def _validated_upload(self) -> str:
        upload_id = self._connection.upload(self._archive)
        report = self._connection.call(
            "validate_authoring_upload", ValidationReport, upload_id=upload_id, include_plan=False
        )
        if report.error:
            raise error_of(Refusal(report.error, report.errors, report.reconciliation))
        if report.plan_hash != self._plan_hash:
            message = "The server compiles these files to another plan. Install the version of tfp-cas that it runs."
            raise TfpCasError("invalid_package", message)
        return upload_id

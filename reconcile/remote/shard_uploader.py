"""Take shards through request, PUT, validate and publish."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from threading import Thread

from ...cas.errors import TfpCasError
from .. import CursorMove
from ..publish.receipt import Receipt
from ..publish.uploads import ValidationReport
from ..shards.sending import Parcel
from ..shards.shard import Shard
from ..shards.tally import Delivery
from ..shards.zipping import zipped
from .connection import Connection, error_of
from .messages import Refusal
from .retrying import with_retries


def deliver(connection: Connection, parcels: Sequence[Parcel]) -> Iterator[Delivery]:
    """Shards are published in order, while the next is already being sent, so that the server is never idle."""
    waiting = deque(ShardUploader(connection, *parcel) for parcel in parcels)
    while waiting:
        courier = waiting.popleft()
        # The first may change the Campaign, which would leave an early validation stale.
        if 0 < len(waiting) < len(parcels) - 1:
            waiting[0].start_early()
        yield courier.deliver()


class ShardUploader:
    def __init__(self, connection: Connection, shard: Shard, cursor: CursorMove | None) -> None:
        self._connection, self._shard, self._cursor = connection, shard, cursor
        self._early: Future[ValidationReport] | None = None
        self._unanswered: ValidationReport | None = None

    def start_early(self) -> None:
        def send(future: Future[ValidationReport]) -> None:
            try:
                future.set_result(self._send())
            except Exception as error:
                future.set_exception(error)

        self._early = Future()
        # Not a pool's thread, which would keep an interrupted draft waiting for its answer.
        Thread(target=send, args=(self._early,), daemon=True).start()

    def deliver(self) -> Delivery:
        (valid, receipt), attempts = with_retries(self._shard.id, self._attempt)
        return Delivery(receipt, attempts, valid.upload_id, valid.conformance, valid.images)

    def _attempt(self) -> tuple[ValidationReport, Receipt]:
        # A publication whose answer was lost may have moved the cursor, and only its own upload can say so.
        valid = self._unanswered = self._unanswered if self._cursor and self._unanswered else self._valid_upload()
        arguments = {"upload_id": valid.upload_id, "plan_hash": valid.plan_hash, "cursor": self._cursor}
        try:
            return valid, self._connection.call("publish_authoring_upload", Receipt, **arguments)
        except TfpCasError:
            self._unanswered = None
            raise

    def _valid_upload(self) -> ValidationReport:
        early, self._early = self._early, None
        report = early.result() if early else self._send()
        if early and report.error:
            # It may pin what an earlier shard had yet to publish.
            report = self._validate(report.upload_id)
        if report.error:
            raise error_of(Refusal(report.error, report.errors, report.reconciliation))
        if report.plan_hash != self._shard.package.plan_hash:
            message = "The server compiles these files to another plan. Install the version of tfp-cas that it runs."
            raise TfpCasError("invalid_package", message)
        return report

    def _send(self) -> ValidationReport:
        return self._validate(self._connection.upload(zipped(self._shard)))

    def _validate(self, upload_id: str | None) -> ValidationReport:
        arguments = {"upload_id": upload_id, "include_plan": False}
        return self._connection.call("validate_authoring_upload", ValidationReport, **arguments)

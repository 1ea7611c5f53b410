"""Take shards through a server's steps: request, PUT, validate and publish."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from ...cas.errors import TfpCasError
from ..publish.receipt import Receipt
from ..publish.uploads import ValidationReport
from ..shards.sending import OutgoingShard
from ..shards.shard import Shard
from ..shards.tally import Delivery
from ..shards.zipping import zipped
from .connection import Connection
from .messages import Refusal

# One is zipped while the server stores the other.
_UPLOADS_AT_ONCE = 2


class ShardUploader(ABC):
    """A subclass says how its kind of server validates and publishes an upload."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        # By shard id: archives that went up for a check of the whole package, and need not go up again.
        self._uploaded: dict[str, str] = {}
        self._failed_uploads: dict[str, int] = {}
        self._validated_early: dict[str, Future[ValidationReport]] = {}
        self._unanswered: ValidationReport | None = None

    @abstractmethod
    def validate(self, upload_id: str, outgoing: OutgoingShard) -> ValidationReport: ...

    @abstractmethod
    def publish(self, valid: ValidationReport, outgoing: OutgoingShard) -> Receipt: ...

    def upload_all(self, shards: Sequence[Shard]) -> list[str]:
        """Gives the uploads' ids. Nothing is validated or published."""

        def upload(shard: Shard) -> tuple[str, int]:
            return self.connection.retrying(shard.id, partial(self.connection.upload, zipped(shard)))

        with _threads(_UPLOADS_AT_ONCE) as pool:
            for shard, (upload_id, attempts) in zip(shards, pool.map(upload, shards), strict=True):
                self._uploaded[shard.id], self._failed_uploads[shard.id] = upload_id, attempts - 1
        return [self._uploaded[shard.id] for shard in shards]

    def deliver(self, shards_to_send: Sequence[OutgoingShard]) -> Iterator[Delivery]:
        """Shards are published in order, while the next is already being validated, so that the server is not idle."""
        with _threads(1) as pool:
            for number, outgoing in enumerate(shards_to_send):
                # Not during the first, which may change the Campaign and so leave an early validation stale.
                if 0 < number < len(shards_to_send) - 1:
                    following = shards_to_send[number + 1]
                    self._validated_early[following.shard.id] = pool.submit(self._send, following)
                self._unanswered = None
                (valid, receipt), attempts = self.connection.retrying(
                    outgoing.shard.id, partial(self._attempt, outgoing)
                )
                attempts += self._failed_uploads.get(outgoing.shard.id, 0)
                yield Delivery(receipt, attempts, valid.upload_id, valid.conformance, valid.images)

    def _attempt(self, outgoing: OutgoingShard) -> tuple[ValidationReport, Receipt]:
        # A publication whose answer was lost may have moved the cursor, and only its own upload can say so.
        valid = self._unanswered = (outgoing.cursor and self._unanswered) or self._valid_upload(outgoing)
        try:
            return valid, self.publish(valid, outgoing)
        except TfpCasError:
            self._unanswered = None
            raise

    def _valid_upload(self, outgoing: OutgoingShard) -> ValidationReport:
        early = self._validated_early.pop(outgoing.shard.id, None)
        report = early.result() if early else self._send(outgoing)
        if early and report.error and report.upload_id:
            # It may pin what an earlier shard had yet to publish.
            report = self.validate(report.upload_id, outgoing)
        require_valid(report)
        return report

    def _send(self, outgoing: OutgoingShard) -> ValidationReport:
        upload_id = self._uploaded.pop(outgoing.shard.id, None) or self.connection.upload(zipped(outgoing.shard))
        return self.validate(upload_id, outgoing)


def require_valid(report: ValidationReport) -> None:
    if report.error:
        raise Refusal(report.error, report.errors, report.reconciliation).as_error()


@contextmanager
def _threads(count: int) -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(count)
    try:
        yield pool
    finally:
        # Closing the connection ends the calls in hand, so an interrupted draft does not wait for their answers.
        pool.shutdown(wait=False, cancel_futures=True)

"""A served store, as a place to send shards."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from ...cas.errors import TfpCasError
from ..manage.tokens import IdentityReport
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..shards.checkpoints import Confirmation, ShardCheckpoint
from ..shards.cross_shard_pins import pins_ahead
from ..shards.pinned_seals import SealedSlotsReport, with_seals_settled
from ..shards.sending import Parcel
from ..shards.shard import Shard
from ..shards.tally import Delivery
from ..shards.zipping import require_sendable
from .connection import Connection, error_of
from .messages import Refusal
from .remote_diff import rehearse
from .retrying import with_retries
from .shard_uploader import deliver
from .transport import Unreachable

T = TypeVar("T")


class RemoteDestination:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.identity, _ = with_retries(connection.url, self._greet)
        self.store_id = self.identity.store_id

    def vet(self, package: Package, shards: Sequence[Shard]) -> None:
        problems = self.sendable_problems(package, shards)
        seals = any(problem.sealed for problem in problems)
        if len(shards) > 1 and (seals or pins_ahead(package, shards)):
            report = rehearse(self._connection, package, problems, shards)
            if report.error and (seals or report.errors):
                raise error_of(Refusal(report.error, report.errors, report.reconciliation))

    def sendable_problems(self, package: Package, shards: Sequence[Shard]) -> list[CompiledProblem]:
        """Refuses what must not be uploaded at all, and settles what each Problem seals."""
        for shard in shards:
            require_sendable(shard)
        return with_seals_settled(
            package, lambda ids: self._ask("get_sealed_slots", SealedSlotsReport, contract_ids=ids)
        )

    def confirm(self, claim: ShardCheckpoint) -> Confirmation:
        return self._ask("confirm_shard", Confirmation, claim=claim)

    def deliver(self, parcels: Sequence[Parcel]) -> Iterator[Delivery]:
        return deliver(self._connection, parcels)

    def _greet(self) -> IdentityReport:
        try:
            self._connection.initialize()
        except Unreachable as fault:
            # Before any answer, this is far more often a wrong address than a passing fault.
            raise TfpCasError("io_error", f"{self._connection.url}: {fault} Check the URL and the server.") from None
        return self._connection.call("get_identity", IdentityReport)

    def _ask(self, tool: str, result_type: type[T], **arguments: Any) -> T:
        return with_retries(tool, partial(self._connection.call, tool, result_type, **arguments))[0]

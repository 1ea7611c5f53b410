"""A served store, as a place to send shards."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from ...cas.errors import TfpCasError
from ...reconcile.package.compile import Package
from ...reconcile.package.compiled import CompiledProblem
from ...reconcile.serving.tokens import IdentityReport
from ...reconcile.shards.claims import Claim, Confirmation
from ...reconcile.shards.lent_pins import pins_ahead
from ...reconcile.shards.pinned_seals import SealedSlotsReport, with_seals_settled
from ...reconcile.shards.sending import Parcel
from ...reconcile.shards.shard import Shard
from ...reconcile.shards.tally import Delivery
from ...reconcile.shards.zipping import require_sendable
from .connection import Connection, error_of
from .courier import deliver
from .messages import Refusal
from .rehearsal import rehearse
from .retrying import with_retries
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

    def confirm(self, claim: Claim) -> Confirmation:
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

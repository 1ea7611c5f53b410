"""What every kind of server has in common, as a place to send shards."""

from collections.abc import Sequence
from hashlib import sha256

from ..manage.tokens import IdentityReport
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..shards.checkpoints import Confirmation, ShardCheckpoint
from ..shards.pinned_seals import SealedSlotsReport, with_pinned_seals
from ..shards.shard import Shard
from ..shards.zipping import require_sendable
from ..state.caller import Caller
from .connection import Connection
from .shard_uploader import ShardUploader


class RemoteDestination(ShardUploader):
    """It uses each of tfp-cas's extra tools that the server lists, and takes the safe side where one is missing."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._identity = connection.ask("get_identity", IdentityReport) if connection.offers("get_identity") else None
        self.store_id = self._identity.store_id if self._identity else sha256(connection.url.encode()).hexdigest()[:32]

    def require_author(self) -> None:
        """Refuse before anything is uploaded, if the server says who the caller is."""
        if self._identity:
            Caller(self._identity.user, frozenset(self._identity.abilities), has_token=True).require_author()

    def sendable_problems(self, package: Package, shards: Sequence[Shard]) -> Sequence[CompiledProblem]:
        """The Problems, with what each seals. Refuses a shard that is too large, or a public copy of a sealed file."""
        for shard in shards:
            require_sendable(shard)
        return with_pinned_seals(package, self._sealed_slots)

    def confirm(self, checkpoint: ShardCheckpoint) -> Confirmation:
        """A shard that the server cannot confirm is sent again, and its Problems come back as noops."""
        if not self.connection.offers("confirm_shard"):
            return Confirmation()
        return self.connection.ask("confirm_shard", Confirmation, claim=checkpoint)

    def _sealed_slots(self, contract_ids: list[str]) -> SealedSlotsReport:
        if not self.connection.offers("get_sealed_slots"):
            # Every stored file of a Problem that pins one of these Contracts then counts as sealed.
            return SealedSlotsReport({})
        return self.connection.ask("get_sealed_slots", SealedSlotsReport, contract_ids=contract_ids)

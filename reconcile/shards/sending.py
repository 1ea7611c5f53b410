"""Publish a package shard by shard, skipping those that an earlier run got through."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from msgspec import UNSET, Struct
from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ..package.compile import Package
from ..package.shard_cutting import Ceilings
from ..publish.receipt import DraftReport, ShardResult
from ..state.cursors import CursorMove
from .checkpoints import Confirmation, ShardCheckpoint, state_hash_of
from .resume import ResumeState
from .shard import Shard, shards_of
from .tally import Delivery, Tally

# Takes a finished shard, and how many there are.
OnShard = Callable[[ShardResult, int], None]
Parcel = tuple[Shard, CursorMove | None]


class Sharding(Struct, frozen=True):
    ceilings: Ceilings
    fresh: bool = False
    verify: bool = False
    on_shard: OnShard | None = None


class Destination(Protocol):
    """A store, on disk or behind a server."""

    store_id: str

    def vet(self, package: Package, shards: Sequence[Shard]) -> None:
        """Refuse what none of the shards to be sent shows by itself, or would show too late.

        An ordinary conflict stops its own shard, as on the hosted service. But a sealing policy is a commitment,
        so any conflict stops a package that seals something.
        """

    def confirm(self, claim: ShardCheckpoint) -> Confirmation: ...

    def deliver(self, parcels: Sequence[Parcel]) -> Iterator[Delivery]:
        """Publish each in turn, and none before the last one's delivery has been taken."""


def send_in_shards(
    destination: Destination, package: Package, sharding: Sharding, cursor: CursorMove | None
) -> DraftReport:
    shards = shards_of(package, sharding.ceilings)
    state = ResumeState(package.tree, destination.store_id)
    # The last shard moves the cursor, so it goes even if the store has it.
    skippable = [] if sharding.fresh or sharding.verify else shards[: -1 if cursor else None]
    held = {shard.id: found for shard in skippable if (found := _held(destination, state, shard))}
    due = [shard for shard in shards if shard.id not in held]
    destination.vet(package, due)
    if sharding.fresh:
        state.forget()
    check_only = cursor and replace(cursor, to=UNSET)
    parcels = [(shard, cursor if shard is shards[-1] else check_only) for shard in due]
    deliveries, tally = destination.deliver(parcels), Tally(package, len(shards))
    for shard in shards:
        if shard.id in held:
            result = tally.add_skipped(*held[shard.id])
        else:
            try:
                delivery = next(deliveries)
            except TfpCasError as error:
                raise tally.stopped_by(error) from None
            receipt = delivery.receipt
            result = tally.add_published(shard.id, delivery)
            state.record(shard, state_hash_of(shard.package, receipt), receipt.published_at, result)
        if sharding.on_shard:
            sharding.on_shard(result, len(shards))
    return tally.report()


def _held(destination: Destination, state: ResumeState, shard: Shard) -> tuple[ShardResult, str, Confirmation] | None:
    if record := state.find(shard):
        package = shard.package
        confirmation = destination.confirm(
            ShardCheckpoint(package.campaign, shard.slugs, record.state_hash, [*package.mechanisms])
        )
        if confirmation.held:
            return record.result, record.published_at, confirmation
    return None

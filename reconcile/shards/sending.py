"""Publish a package shard by shard, skipping those that an earlier run got through."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from msgspec import UNSET, Struct
from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ..decide.diff_id import is_diff_id
from ..package.compile import Package
from ..package.shard_cutting import Ceilings
from ..publish.receipt import DraftReport, ShardResult
from ..publish.terms import ShardTerms
from ..state.cursors import CursorMove
from .approval import Approval
from .checkpoints import Confirmation, ShardCheckpoint, state_hash_of
from .resume import ResumeState
from .shard import Shard, shards_of
from .tally import Delivery, Tally

# Takes a finished shard, and how many there are.
OnShard = Callable[[ShardResult, int], None]


class OutgoingShard(Struct):
    """A shard, with all that its publication must be given."""

    shard: Shard
    cursor: CursorMove | None
    terms: ShardTerms | None


class Sharding(Struct, frozen=True):
    ceilings: Ceilings
    fresh: bool = False
    verify: bool = False
    on_shard: OnShard | None = None


class Destination(Protocol):
    """A store, on disk or behind a server."""

    store_id: str

    def approve(
        self, package: Package, shards: Sequence[Shard], expect: str | None, replace_checker: bool
    ) -> Approval | None:
        """Decide these shards as one package, and raise what must stop the run before the first is published.

        None means that each shard is decided by itself: there is only one, or the server can do no more.
        """

    def confirm(self, checkpoint: ShardCheckpoint) -> Confirmation: ...

    def deliver(self, shards_to_send: Sequence[OutgoingShard]) -> Iterator[Delivery]:
        """Publish each in turn, and none before the last one's delivery has been taken."""


def send_in_shards(
    destination: Destination,
    package: Package,
    sharding: Sharding,
    cursor: CursorMove | None,
    expect: str | None = None,
    replace_checker: bool = False,
) -> DraftReport:
    shards = shards_of(package, sharding.ceilings)
    state = ResumeState(package.tree, destination.store_id)
    # The last shard moves the cursor, so it goes even if the store has it.
    skippable = [] if sharding.fresh or sharding.verify else shards[: -1 if cursor else None]
    held = {shard.id: found for shard in skippable if (found := _held(destination, state, shard))}
    due = [shard for shard in shards if shard.id not in held]
    # A skipped shard changes nothing, but a diff id covers it too.
    decided = shards if is_diff_id(expect) else due
    approval = destination.approve(package, decided, expect, replace_checker) if decided else None
    fallback = ShardTerms(replace_checker=True) if replace_checker else None
    terms = dict(zip(decided, approval.terms, strict=True)) if approval else dict.fromkeys(due, fallback)
    if sharding.fresh:
        state.forget()
    check_only = cursor and replace(cursor, to=UNSET)
    shards_to_send = [
        OutgoingShard(shard, cursor if shard is shards[-1] else check_only, terms[shard]) for shard in due
    ]
    deliveries, tally = destination.deliver(shards_to_send), Tally(package, len(shards))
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
    return tally.report(approval)


def _held(destination: Destination, state: ResumeState, shard: Shard) -> tuple[ShardResult, str, Confirmation] | None:
    if record := state.find(shard):
        package = shard.package
        confirmation = destination.confirm(
            ShardCheckpoint(package.campaign, shard.slugs, record.state_hash, [*package.mechanisms])
        )
        if confirmation.held:
            return record.result, record.published_at, confirmation
    return None

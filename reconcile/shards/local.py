"""A sharded draft into a store on disk."""

from collections.abc import Iterator, Sequence

from ..decide.comparison import Comparison
from ..decide.pins import Pins
from ..package.compile import Package
from ..package.file_tree import Source, refusal
from ..publish.drafting import checked, draft, is_empty_page, publish_package, with_conformance
from ..publish.receipt import DraftReport
from ..state.cursors import CursorMove
from ..state.session import Session
from .checkpoints import Confirmation, ShardCheckpoint, confirm
from .cross_shard_pins import naming_later_authors, pins_ahead, with_lenders
from .sending import Parcel, Sharding, send_in_shards
from .shard import Shard
from .tally import Delivery, without_repeats


class LocalDestination:
    def __init__(self, session: Session) -> None:
        session.caller().require_author()
        session.create_store()
        self._session = session
        self.store_id = session.store.id

    def vet(self, package: Package, shards: Sequence[Shard]) -> None:
        comparison = Comparison(self._session, package)
        if (error := comparison.refusal()) and (
            comparison.errors or any(problem.sealed for problem in package.problems)
        ):
            raise error
        if pins_ahead(package, shards):
            widened = (shard.package for shard, _ in with_lenders(package, shards))
            if errors := without_repeats(Pins(self._session, each).errors for each in widened):
                raise refusal(naming_later_authors(package, errors))

    def confirm(self, claim: ShardCheckpoint) -> Confirmation:
        return confirm(self._session, claim)

    def deliver(self, parcels: Sequence[Parcel]) -> Iterator[Delivery]:
        return (Delivery(publish_package(self._session, shard.package, cursor)) for shard, cursor in parcels)


def draft_in_shards(
    session: Session, source: Source, expect: str | None, cursor: CursorMove | None, sharding: Sharding
) -> DraftReport:
    if cursor and is_empty_page(source):
        return draft(session, source, expect, cursor)
    prepared = checked(session, source, expect)
    return with_conformance(send_in_shards(LocalDestination(session), prepared.package, sharding, cursor), prepared)

"""A sharded draft into a store on disk."""

from collections.abc import Iterator, Sequence

from ..decide.preparation import PlanOptions
from ..package.compile import Package
from ..package.file_tree import Source
from ..publish.drafting import checked, draft, is_empty_page, publish_shard, with_conformance
from ..publish.receipt import DraftReport
from ..state.cursors import CursorMove
from ..state.session import Session
from .approval import Approval, approve
from .checkpoints import Confirmation, ShardCheckpoint, confirm
from .sending import OutgoingShard, Sharding, send_in_shards
from .shard import Shard
from .tally import Delivery


class LocalDestination:
    def __init__(self, session: Session) -> None:
        session.caller().require_author()
        session.create_store()
        self._session = session
        self.store_id = session.store.id

    def approve(self, package: Package, shards: Sequence[Shard], expect: str | None, replace_checker: bool) -> Approval:
        return approve(self._session, package, [shard.slugs for shard in shards], expect, replace_checker)

    def confirm(self, checkpoint: ShardCheckpoint) -> Confirmation:
        return confirm(self._session, checkpoint)

    def deliver(self, shards_to_send: Sequence[OutgoingShard]) -> Iterator[Delivery]:
        return (
            Delivery(publish_shard(self._session, each.shard.package, each.cursor, each.terms))
            for each in shards_to_send
        )


def draft_in_shards(
    session: Session,
    source: Source,
    expect: str | None,
    cursor: CursorMove | None,
    options: PlanOptions,
    sharding: Sharding,
) -> DraftReport:
    if cursor and is_empty_page(source):
        return draft(session, source, expect, cursor)
    prepared, replace_checker = checked(session, source, expect, options), options.replace_checker
    report = send_in_shards(LocalDestination(session), prepared.package, sharding, cursor, expect, replace_checker)
    return with_conformance(report, prepared)

"""`draft`: validate and publish under one lock."""

from collections.abc import Mapping

from msgspec import UNSET
from msgspec.structs import asdict

from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ..decide.comparison import Comparison
from ..decide.decision import ACTIONS
from ..decide.preparation import Prepared, prepare
from ..package.compile import Package
from ..package.file_tree import FileTree, Source
from ..state.cursors import CursorMove, move_cursor, require_cursor
from ..state.session import Session
from .publication import publish
from .receipt import DraftReport, Receipt, ShardResult


def draft(session: Session, source: Source, expect: str | None, cursor: CursorMove | None) -> DraftReport:
    if cursor and is_empty_page(source):
        return in_one_piece(_pass_over(session, cursor))
    prepared = checked(session, source, expect)
    return with_conformance(in_one_piece(publish_package(session, prepared.package, cursor)), prepared)


def is_empty_page(source: Source) -> bool:
    """A page of a corpus may hold nothing to publish, and its generator has still got past it."""
    return isinstance(source, Mapping) and not source


def checked_package(session: Session, source: Source | FileTree, expect: str | None) -> Package:
    return checked(session, source, expect).package


def checked(session: Session, source: Source | FileTree, expect: str | None) -> Prepared:
    """Compile before taking the lock, and refuse all that needs no lock to refuse."""
    prepared = prepare(session, source, to_store=True)
    if refusal := prepared.refusal():
        raise refusal
    if expect is not None:
        require_plan_hash(expect, prepared.package.plan_hash)
    return prepared


def with_conformance(report: DraftReport, prepared: Prepared) -> DraftReport:
    report.conformance, report.images = prepared.conformance.results, prepared.conformance.images
    return report


def publish_package(session: Session, package: Package, cursor: CursorMove | None = None) -> Receipt:
    session.caller().require_author()
    with session.transaction("draft", creating=True) as operation:
        follow_cursor(session, operation, cursor)
        return publish(Comparison(session, package), operation)


def follow_cursor(session: Session, operation: Operation, cursor: CursorMove | None) -> None:
    """A move whose `to` is UNSET only checks where the cursor is, as every shard but the last does."""
    if cursor and cursor.to is UNSET:
        require_cursor(session, cursor.name, cursor.expected)
    elif cursor:
        move_cursor(session, operation, cursor)


def require_plan_hash(expected: str, actual: str | None) -> None:
    if expected != actual:
        message = f"The package's plan hash is {actual}, not the one given. Look at it again with diff or validate."
        raise TfpCasError("stale_plan_hash", message)


def in_one_piece(receipt: Receipt) -> DraftReport:
    total = len(receipt.problems)
    shard = ShardResult("shard-1", "published", total, 1, None, receipt.plan_hash, receipt.counts)
    return DraftReport(
        **asdict(receipt), problems_total=total, planned_shards=1, published_shards=1, skipped_shards=0, shards=[shard]
    )


def _pass_over(session: Session, cursor: CursorMove) -> Receipt:
    session.caller().require_author()
    with session.transaction("draft", creating=True) as operation:
        move_cursor(session, operation, cursor)
    return Receipt(None, None, [], dict.fromkeys(ACTIONS, 0), [], [], [], [], [], [], "", operation.at)

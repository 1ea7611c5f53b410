"""`draft`: validate and publish under one lock."""

from collections.abc import Mapping

from msgspec import UNSET

from ...cas.operations import Operation
from ..decide.comparison import Comparison
from ..decide.diff_id import is_diff_id, require_plan, require_state, state_of
from ..decide.preparation import DEFAULT_OPTIONS, PlanOptions, Prepared, prepare
from ..package.compile import Package
from ..package.file_tree import FileTree, Source
from ..state.cursors import CursorMove, move_cursor, require_cursor
from ..state.session import Session
from .ahead import upload_ahead
from .publication import publish
from .receipt import DraftReport, Receipt, draft_report, receipt_of
from .terms import ShardTerms, follow_terms


def draft(
    session: Session,
    source: Source,
    expect: str | None,
    cursor: CursorMove | None,
    options: PlanOptions = DEFAULT_OPTIONS,
) -> DraftReport:
    if cursor and is_empty_page(source):
        return draft_report(_move_cursor_only(session, cursor))
    prepared = checked(session, source, expect, options)
    session.caller().require_author()
    upload_ahead(session, prepared.package)
    with session.transaction("draft", creating=True) as operation:
        follow_cursor(session, operation, cursor)
        comparison = Comparison(session, prepared.package, options.replace_checker)
        require_expected_state(comparison, operation, expect)
        receipt = publish(comparison, operation)
    return with_conformance(draft_report(receipt), prepared)


def publish_shard(session: Session, package: Package, cursor: CursorMove | None, terms: ShardTerms | None) -> Receipt:
    upload_ahead(session, package)
    with session.transaction("draft") as operation:
        follow_cursor(session, operation, cursor)
        comparison = Comparison(session, package, terms.replace_checker if terms else False)
        follow_terms(comparison, operation, terms)
        return publish(comparison, operation)


def is_empty_page(source: Source) -> bool:
    """A page of a corpus may hold nothing to publish, and its generator has still got past it."""
    return isinstance(source, Mapping) and not source


def checked_package(
    session: Session, source: Source | FileTree, expect: str | None, options: PlanOptions = DEFAULT_OPTIONS
) -> Package:
    return checked(session, source, expect, options).package


def checked(session: Session, source: Source | FileTree, expect: str | None, options: PlanOptions) -> Prepared:
    """Compile before taking the lock, and refuse all that needs no lock to refuse."""
    prepared = prepare(session, source, options, to_store=True)
    if refusal := prepared.refusal():
        raise refusal
    if expect is not None:
        require_plan(expect, prepared.package.plan_hash)
    return prepared


def require_expected_state(comparison: Comparison, operation: Operation, expect: str | None) -> None:
    """If `expect` is a diff id, refuse a store that has changed since that diff, and record the id."""
    if expect and is_diff_id(expect):
        require_state(expect, state_of(comparison))
        operation.details["diff_id"] = expect


def with_conformance(report: DraftReport, prepared: Prepared) -> DraftReport:
    report.conformance, report.images = prepared.conformance.results, prepared.conformance.images
    return report


def follow_cursor(session: Session, operation: Operation, cursor: CursorMove | None) -> None:
    """A move whose `to` is UNSET only checks where the cursor is, as every shard but the last does."""
    if cursor and cursor.to is UNSET:
        require_cursor(session, cursor.name, cursor.expected)
    elif cursor:
        move_cursor(session, operation, cursor)


def _move_cursor_only(session: Session, cursor: CursorMove) -> Receipt:
    session.caller().require_author()
    with session.transaction("draft", creating=True) as operation:
        move_cursor(session, operation, cursor)
    return receipt_of(None, None, [], operation.at)

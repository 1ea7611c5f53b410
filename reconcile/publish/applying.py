"""Publish a saved upload, provided that nothing it observed has changed."""

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ..checkers.records import require_none_failed
from ..decide.comparison import Comparison
from ..model.records import Upload, is_in_explore
from ..package.compile import compile_package
from ..state.cursors import CursorMove
from ..state.session import Session
from .drafting import follow_cursor, require_plan_hash
from .kept_packages import KeptPackages
from .publication import publish
from .receipt import Receipt
from .saved_files import Inventory, load_record, save_record, saved_tree
from .staleness import Observed, require_fresh
from .uploads import find_upload


def apply(
    session: Session, upload_id: str, plan_hash: str, cursor: CursorMove | None, kept: KeptPackages | None
) -> Receipt:
    saved, objects = find_upload(session, upload_id).value, session.store.objects
    if recorded := _recorded_result(session, saved, plan_hash):
        return recorded
    package = (kept and kept.take(upload_id)) or compile_package(saved_tree(objects, saved))
    # A later release may compile the same files differently.
    require_plan_hash(plan_hash, None if package.errors else package.plan_hash)
    if saved.inventory:
        package.notes = load_record(objects, saved.inventory, Inventory).notes
    with session.transaction("apply") as operation:
        # Another process may have applied or validated it while this one compiled.
        ref = find_upload(session, upload_id)
        if recorded := _recorded_result(session, ref.value, plan_hash):
            return recorded
        follow_cursor(session, operation, cursor)
        comparison = Comparison(session, package)
        require_fresh(load_record(objects, ref.value.observed or "", Observed), comparison)
        require_none_failed(session, package.mechanisms.values())
        receipt = publish(comparison, operation)
        operation.details["upload_id"] = upload_id
        applied = replace(ref.value, status="applied", receipt=save_record(objects, receipt))
        session.tables.uploads.set(operation, upload_id, ref, applied)
    return receipt


def _recorded_result(session: Session, saved: Upload, plan_hash: str) -> Receipt | None:
    """The receipt of an applied upload, or None for one that is ready to apply."""
    if saved.status == "uploaded":
        raise TfpCasError("stale_plan_hash", "The upload has no plan yet. Validate it first.")
    if saved.status == "invalid":
        cure = "Run `tfp-cas validate` on it to see why, or to try again."
        if saved.observed:
            raise TfpCasError("conflict", f"The upload could not be published when it was last validated. {cure}")
        raise TfpCasError("invalid_package", f"The upload has errors. {cure}")
    require_plan_hash(plan_hash, saved.plan_hash)
    if saved.receipt is None:
        return None
    return _with_current_visibility(session, load_record(session.store.objects, saved.receipt, Receipt))


def _with_current_visibility(session: Session, receipt: Receipt) -> Receipt:
    tables = session.tables
    with session.store.reading():
        states = tables.problems.get_many(entry.slug for entry in receipt.problems)
        slug = receipt.campaign.slug if receipt.campaign else states[receipt.problems[0].slug].value.campaign
        campaign = tables.campaigns.value(slug) if slug else None
    for entry in receipt.problems:
        state = states[entry.slug].value
        entry.visibility = state.effective_visibility(campaign)
        entry.listed_in_explore = is_in_explore(entry.visibility, state.status)
    if receipt.campaign and campaign:
        receipt.campaign.visibility = campaign.visibility
        receipt.campaign.listed_in_explore = is_in_explore(campaign.visibility, campaign.status)
    return receipt

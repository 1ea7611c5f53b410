"""Publish a saved upload, provided that nothing it observed has changed."""

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ..decide.comparison import Comparison
from ..decide.diff_id import is_diff_id, require_plan
from ..model.records import Upload, is_in_explore
from ..package.file_tree import refusal
from ..state.cursors import CursorMove
from ..state.quotas import drop_charge
from ..state.session import Session
from .ahead import upload_ahead
from .drafting import follow_cursor
from .kept_packages import KeptPackages, saved_package
from .publication import publish
from .receipt import Receipt
from .saved_files import load_record, save_record
from .staleness import Observed, require_fresh
from .terms import ShardTerms, follow_terms
from .upload_records import find_upload


def apply(
    session: Session,
    upload_id: str,
    plan_hash: str,
    cursor: CursorMove | None,
    kept: KeptPackages | None,
    terms: ShardTerms | None,
) -> Receipt:
    saved, objects = find_upload(session, upload_id).value, session.store.objects
    if recorded := _recorded_result(session, saved, plan_hash):
        return recorded
    package = saved_package(objects, upload_id, saved, kept)
    # A later release may compile the same files differently.
    if package.errors:
        raise refusal(package.errors)
    _require_plan_hash(plan_hash, package.plan_hash)
    upload_ahead(session, package)
    with session.transaction("apply") as operation:
        # Another process may have applied or validated it while this one compiled.
        ref = find_upload(session, upload_id)
        if recorded := _recorded_result(session, ref.value, plan_hash):
            return recorded
        follow_cursor(session, operation, cursor)
        comparison = Comparison(session, package, terms.replace_checker if terms else ref.value.replace_checker)
        require_fresh(load_record(objects, ref.value.observed or "", Observed), comparison)
        follow_terms(comparison, operation, terms)
        # What it publishes is charged instead.
        drop_charge(session, operation, session.user, upload_id)
        receipt = publish(comparison, operation)
        operation.details["upload_id"] = upload_id
        applied = replace(ref.value, status="applied", receipt=save_record(objects, receipt))
        session.tables.uploads.set(operation, upload_id, ref, applied)
    return receipt


def _require_plan_hash(given: str, actual: str | None) -> None:
    if is_diff_id(given):
        cure = "Give the plan hash that validation printed, or use `tfp-cas draft --expect` with this id."
        raise TfpCasError("usage", f"That is a diff id, and not a plan hash. {cure}")
    require_plan(given, actual)


def _recorded_result(session: Session, saved: Upload, plan_hash: str) -> Receipt | None:
    """The receipt of an applied upload, or None for one that is ready to apply."""
    if saved.status == "uploaded":
        raise TfpCasError("stale_plan_hash", "The upload has no plan yet. Validate it first.")
    if saved.status == "invalid":
        cure = "Run `tfp-cas validate` on it to see why, or to try again."
        if saved.observed:
            raise TfpCasError("conflict", f"The upload could not be published when it was last validated. {cure}")
        raise TfpCasError("invalid_package", f"The upload has errors. {cure}")
    _require_plan_hash(plan_hash, saved.plan_hash)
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

"""Save a package, and validate it against the store."""

from msgspec.structs import replace

from ...cas.blob import address_of
from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ...cas.refs import Ref
from ..checkers.conformance import FixtureResult, ImageState
from ..checkers.records import register_checkers
from ..decide.comparison import Comparison
from ..decide.preparation import DEFAULT_OPTIONS, PlanOptions, Prepared, prepare, with_fixtures_checked
from ..decide.reconciliation import Reconciliation
from ..model.findings import Finding
from ..model.records import Upload
from ..model.reports import Report
from ..package.file_tree import Source
from ..package.plan import Plan
from ..package.sources import read_archive
from ..state.quotas import add_charge, charge_replaced, require_room
from ..state.session import Session
from .ahead import upload_ahead
from .kept_packages import KeptPackages, saved_package
from .saved_files import save_files, save_record
from .staleness import observe
from .terms import ShardTerms
from .upload_records import counting_added_bytes, find_upload, new_upload, new_upload_id, upload_bytes


class ValidationReport(Report):
    """`upload_id` is null if the package had errors, and so was not saved."""

    upload_id: str | None = None
    valid: bool = False
    errors: list[Finding] = []
    notes: list[Finding] = []
    plan: Plan | None = None
    plan_hash: str | None = None
    reconciliation: Reconciliation | None = None
    conformance: list[FixtureResult] = []
    images: list[ImageState] = []


def upload(
    session: Session, source: Source, options: PlanOptions = DEFAULT_OPTIONS, lazy_plan: bool = False
) -> ValidationReport:
    archive = read_archive(source)
    try:
        if archive is None:
            prepared = prepare(session, source, options, to_store=True)
        else:
            from ..package.archive import unpack

            prepared = prepare(session, unpack(archive), options)
    except TfpCasError as error:
        return _unreadable(error)
    if prepared.errors:
        return _report(prepared, None, lazy_plan)
    require_room(session, size := upload_bytes(prepared.package.files_in_order()))
    upload_ahead(session, prepared.package)
    with session.transaction("upload", creating=True) as operation:
        comparison = Comparison(session, prepared.package, options.replace_checker)
        report = _report(prepared, comparison, lazy_plan)
        if not report.errors:
            saved, report.upload_id = new_upload(session), new_upload_id()
            saved.replace_checker = options.replace_checker
            saved.archive_hash = None if archive is None else address_of(archive)
            add_charge(session, operation, report.upload_id, size)
            with counting_added_bytes(session, saved):
                save_files(session.store.objects, saved, prepared.package)
            _record(session, operation, report, None, saved, comparison)
    return report


def validate(
    session: Session,
    upload_id: str,
    with_plan: bool,
    kept: KeptPackages | None,
    replace_checker: bool,
    terms: ShardTerms | None,
    lazy_plan: bool = False,
) -> ValidationReport:
    """Once `replace_checker` has been given for an upload, it holds for that upload's publication too."""
    session.require_writable()
    saved, objects = find_upload(session, upload_id).value, session.store.objects
    prepared = None
    try:
        prepared = with_fixtures_checked(session, saved_package(objects, upload_id, saved, kept))
    except TfpCasError as error:
        report = _unreadable(error)
    with session.transaction("validate") as operation:
        ref = find_upload(session, upload_id)
        saved = replace(ref.value, replace_checker=ref.value.replace_checker or replace_checker)
        replaceable = terms.replace_checker if terms else saved.replace_checker
        comparison = Comparison(session, prepared.package, replaceable) if prepared and not prepared.errors else None
        if prepared:
            report = _report(prepared, comparison, lazy_plan, with_plan=with_plan)
        report.upload_id = upload_id
        if saved.status != "applied":
            if comparison and not report.errors and saved.inventory is None:
                # From here on it holds only the files that the package uses, and knows which of them are sealed.
                save_files(objects, saved, comparison.package)
                saved.archive, saved.archive_hash = None, saved.archive_hash or saved.archive
            _record(session, operation, report, ref, saved, comparison)
    if kept and comparison and report.valid and saved.status != "applied":
        kept.keep(upload_id, comparison.package)
    return report


def _unreadable(error: TfpCasError) -> ValidationReport:
    if error.code != "invalid_package":
        raise error
    report = ValidationReport(errors=error.errors)
    report.fail(error)
    return report


def _report(
    prepared: Prepared, comparison: Comparison | None, lazy_plan: bool, *, with_plan: bool = True
) -> ValidationReport:
    package, conformance = prepared.package, prepared.conformance
    report = ValidationReport(
        errors=prepared.errors, notes=package.notes, conformance=conformance.results, images=conformance.images
    )
    if not package.errors:
        report.plan, report.plan_hash = package.make_plan(lazy=lazy_plan) if with_plan else None, package.plan_hash
    if comparison:
        report.errors, report.notes, report.reconciliation = (
            comparison.errors,
            comparison.notes,
            comparison.reconciliation,
        )
    report.fail(comparison.refusal() if comparison else prepared.refusal())
    report.valid = report.ok
    return report


def _record(
    session: Session,
    operation: Operation,
    report: ValidationReport,
    ref: Ref[Upload] | None,
    saved: Upload,
    comparison: Comparison | None,
) -> None:
    validated = replace(
        saved,
        status="validated" if report.valid else "invalid",
        plan_hash=report.plan_hash,
        counts=comparison.summary.counts if comparison else {},
        observed=save_record(session.store.objects, observe(comparison)) if comparison else None,
    )
    if saved.observed not in (None, validated.observed):
        replaced = session.store.objects.locate([saved.observed or ""])
        charge_replaced(session, operation, sum(each.size for each in replaced.values()))
    operation.details["upload_id"] = report.upload_id
    if comparison:
        register_checkers(session, operation, comparison.package.mechanisms.values(), report.upload_id)
    if ref is None or validated != ref.value:
        session.tables.uploads.set(operation, report.upload_id or "", ref, validated)

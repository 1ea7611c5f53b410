"""`verifier status`: what a store knows of one checker image."""

from msgspec import Struct

from ...cas.blob import address_of, is_address
from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ..checkers.records import ConformanceRecord, Standing, State, conformance_records, image_records
from ..model.findings import quoted
from ..model.reports import Report
from ..package.implementations import SCRIPT_RUNTIME
from ..state.session import Session


class ImplementationStatus(Struct):
    verifier_implementation_id: str
    contract_id: str
    stage_key: str
    conformance: Standing


class ImageStatusReport(Report):
    """`runtime_digest` is the linux/amd64 image that runs. A script has none: it runs on this machine's Python."""

    image_ref: str
    image_digest: str
    runtime_digest: str | None
    state: State
    state_reason: str | None
    registered_at: str | None
    implementations: list[ImplementationStatus]


def implementation_status(name: str, record: ConformanceRecord) -> ImplementationStatus:
    return ImplementationStatus(name, record.contract_id, record.stage_key, record.conformance)


def image_status(session: Session, image: str) -> ImageStatusReport:
    digest = address_of(image.encode()) if image == SCRIPT_RUNTIME else image.rpartition("@")[2]
    if not is_address(digest):
        forms = f"registry/repository@sha256:<64 hex digits>, the digest alone, or {SCRIPT_RUNTIME}"
        raise TfpCasError("usage", f"{quoted(image)} names no checker image. Write {forms}.")
    with session.store.reading():
        record = image_records(session).value(digest)
        visible = [ref for ref in conformance_records(session).scan(scope=digest) if _is_visible(session, ref)]
    if record is None:
        if image == SCRIPT_RUNTIME:
            return ImageStatusReport(image, digest, None, "unbound", None, None, [])
        raise TfpCasError("not_found", f"{digest} is not registered. Upload or draft a package that names it.")
    implementations = [implementation_status(ref.name, ref.value) for ref in visible]
    return ImageStatusReport(
        record.image_ref,
        digest,
        record.runtime_digest,
        record.state,
        record.state_reason,
        record.registered_at,
        implementations,
    )


def _is_visible(session: Session, ref: Ref[ConformanceRecord]) -> bool:
    """Mechanisms are public, and uploads are not."""
    if ref.value.upload_id is None:
        return True
    upload = session.tables.uploads.value(ref.value.upload_id)
    return upload is not None and session.caller().sees(upload.owner)

"""`verifier status`: what a store knows of one checker image."""

from msgspec import Struct

from ...cas.blob import address_of, is_address
from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ..checkers.fixture_runs import runs_that_count
from ..model.checker_records import ConformanceRecord, FixtureRun, Standing, State
from ..model.findings import quoted
from ..model.reports import Report
from ..package.implementations import SCRIPT_RUNTIME
from ..state.access import Access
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


def image_status(session: Session, image: str) -> ImageStatusReport:
    digest = address_of(image.encode()) if image == SCRIPT_RUNTIME else image.rpartition("@")[2]
    if not is_address(digest):
        forms = f"registry/repository@sha256:<64 hex digits>, the digest alone, or {SCRIPT_RUNTIME}"
        raise TfpCasError("usage", f"{quoted(image)} names no checker image. Write {forms}.")
    with session.store.reading():
        record = session.tables.images.value(digest)
        refs = session.tables.conformance.scan(scope=digest)
        visible = [(ref, user) for ref in refs if (user := _publisher(session, ref))]
        runs = runs_that_count(session, {ref.name: [user] for ref, user in visible})
    if record is None:
        if image == SCRIPT_RUNTIME:
            return ImageStatusReport(image, digest, None, "unbound", None, None, [])
        raise TfpCasError("not_found", f"{digest} is not registered. Upload or draft a package that names it.")
    implementations = [
        ImplementationStatus(ref.name, ref.value.contract_id, ref.value.stage_key, _standing(runs.get(ref.name)))
        for ref, _ in visible
    ]
    return ImageStatusReport(
        record.image_ref,
        digest,
        record.runtime_digest,
        record.state,
        record.state_reason,
        record.registered_at,
        implementations,
    )


def _publisher(session: Session, ref: Ref[ConformanceRecord]) -> str | None:
    """Who published or uploaded the Implementation. None if it is only in an upload that the caller cannot see."""
    if ref.value.upload_id is None:
        mechanism = session.tables.mechanisms.value(ref.name)
        return mechanism.created_by if mechanism else None
    upload = session.tables.uploads.value(ref.value.upload_id)
    return upload.owner if upload and Access(session).sees_upload(upload) else None


def _standing(run: FixtureRun | None) -> Standing:
    return "pending" if run is None else "passed" if run.passed else "failed"

"""A server's background work: fetch the queued images, run the queued fixtures, and record the results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ...sandbox.bubblewrap import find_bubblewrap
from ..checkers.checker import Checker, checkers_of, stored_checker, within_ceiling
from ..checkers.conformance import meets
from ..checkers.inputs import fixture_run
from ..checkers.running import run_all
from ..checkers.runtimes import Runtimes
from ..model.checker_records import ConformanceRecord, ImageRecord, Standing
from ..model.reports import Report
from ..package.compile import compile_package
from ..package.implementations import SCRIPT_RUNTIME
from ..publish.saved_files import saved_tree
from ..state.session import Session
from .status import ImplementationStatus

_COMMAND = "run-checkers"


class PendingReport(Report):
    """The Implementations whose fixtures this call ran."""

    implementations: list[ImplementationStatus] = []


def run_pending(session: Session, retry: bool) -> PendingReport:
    """What this machine cannot run stays pending, and is raised once the rest has been done."""
    report = PendingReport()
    errors: list[Exception] = []
    saved = lru_cache(maxsize=1)(partial(_saved_checkers, session))
    for image in list(session.tables.images.scan()):
        due = [ref for ref in session.tables.conformance.scan(scope=image.name) if _is_due(ref.value, retry)]
        state = image.value.state
        if (state == "available" and not due) or (state == "provisioning_failed" and not retry):
            continue
        with _collecting(errors), Runtimes(session) as runtimes:
            for ref in due if _provision(session, runtimes, image) else ():
                with _collecting(errors):
                    report.implementations += _run_fixtures(session, runtimes, ref, image.value.image_ref, saved)
    if errors:
        raise errors[0]
    return report


@contextmanager
def _collecting(errors: list[Exception]) -> Iterator[None]:
    try:
        yield
    except (TfpCasError, OSError) as error:
        errors.append(error)


def _is_due(record: ConformanceRecord, retry: bool) -> bool:
    return record.conformance == "pending" or (retry and not all(each.certain for each in record.outcomes.values()))


def _provision(session: Session, runtimes: Runtimes, image: Ref[ImageRecord]) -> bool:
    record = partial(_update_image, session, image.name)
    if image.value.image_ref == SCRIPT_RUNTIME:
        find_bubblewrap()
        record(state="available")
        return True
    runtimes.require_image_sandbox()
    if image.value.state != "available":
        record(state="provisioning", state_reason=None)
    found = runtimes.provision(image.value.image_ref)
    state = "provisioning_failed" if found.failure else "available"
    record(state=state, state_reason=found.failure, runtime_digest=found.runtime_digest)
    return not found.failure


def _run_fixtures(
    session: Session,
    runtimes: Runtimes,
    ref: Ref[ConformanceRecord],
    image_ref: str,
    saved: Callable[[str], dict[str, Checker]],
) -> list[ImplementationStatus]:
    records = session.tables.conformance
    checker = stored_checker(session, ref.name) or saved(ref.value.upload_id or "").get(ref.name)
    if checker is None:
        # Its upload has expired.
        with session.transaction(_COMMAND) as operation:
            records.delete(operation, ref)
        return []
    # A digest is fetched under the name that first registered it.
    checker = within_ceiling(replace(checker, implementation=replace(checker.implementation, image_ref=image_ref)))
    fixtures = checker.fixtures
    ran = list(
        zip(fixtures, run_all(session, [fixture_run(checker, each) for each in fixtures], runtimes), strict=True)
    )
    standing: Standing = "passed" if all(meets(*each) for each in ran) else "failed"
    results = {fixture.key: result.without_output() for fixture, result in ran}
    with session.transaction(_COMMAND) as operation:
        # No lock was held while the fixtures ran, so the record is read afresh.
        if (current := records.get(ref.name)) is None:
            return []
        settled = replace(current.value, conformance=standing, outcomes=results, settled_in=operation.id)
        records.set(operation, ref.name, current, settled)
    return [ImplementationStatus(ref.name, settled.contract_id, settled.stage_key, standing)]


def _saved_checkers(session: Session, upload_id: str) -> dict[str, Checker]:
    upload = session.tables.uploads.value(upload_id)
    if upload is None:
        return {}
    return {each.id: each for each in checkers_of(compile_package(saved_tree(session.store.objects, upload)))}


def _update_image(session: Session, digest: str, **changes: Any) -> None:
    with session.transaction(_COMMAND) as operation:
        images = session.tables.images
        if (ref := images.get(digest)) and (changed := replace(ref.value, **changes)) != ref.value:
            images.set(operation, digest, ref, changed)

"""Work through the queue: provision images, run authors' fixtures, and record what came of it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ...cas.refs import Ref, Refs
from ...sandbox.bubblewrap import find_bubblewrap
from ..checkers.checker import Checker, checkers_of, stored_checker
from ..checkers.conformance import meets
from ..checkers.inputs import fixture_run
from ..checkers.records import ConformanceRecord, ImageRecord, conformance_records, image_records
from ..checkers.running import run_all
from ..checkers.runtimes import Runtimes
from ..model.reports import Report
from ..package.compile import compile_package
from ..package.contract_document import Limits
from ..package.implementations import SCRIPT_RUNTIME
from ..publish.saved_files import saved_tree
from ..state.session import Session
from .status import ImplementationStatus, implementation_status

# Authors choose their own limits, and a server is shared.
CEILING = Limits(memory_mb=4096, timeout_seconds=300)
_COMMAND = "run-checkers"


class PendingReport(Report):
    """The Implementations whose conformance this pass settled."""

    implementations: list[ImplementationStatus] = []


def run_pending(session: Session, retry: bool) -> PendingReport:
    """What this machine cannot run stays pending, and is raised once the rest has been done."""
    report = PendingReport()
    obstacles: list[Exception] = []
    saved = lru_cache(maxsize=1)(partial(_saved_checkers, session))
    for image in list(image_records(session).scan()):
        due = [ref for ref in conformance_records(session).scan(scope=image.name) if _is_due(ref.value, retry)]
        state = image.value.state
        if (state == "available" and not due) or (state == "provisioning_failed" and not retry):
            continue
        with _put_off(obstacles), Runtimes(session) as runtimes:
            for ref in due if _provision(session, runtimes, image) else ():
                with _put_off(obstacles):
                    report.implementations += _conform(session, runtimes, ref, image.value.image_ref, saved)
    if obstacles:
        raise obstacles[0]
    return report


@contextmanager
def _put_off(obstacles: list[Exception]) -> Iterator[None]:
    try:
        yield
    except (TfpCasError, OSError) as error:
        obstacles.append(error)


def _is_due(record: ConformanceRecord, retry: bool) -> bool:
    return record.conformance == "pending" or (retry and not all(each.certain for each in record.outcomes.values()))


def _provision(session: Session, runtimes: Runtimes, image: Ref[ImageRecord]) -> bool:
    record = partial(_update, session, image_records(session), image.name)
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


def _conform(
    session: Session,
    runtimes: Runtimes,
    ref: Ref[ConformanceRecord],
    image_ref: str,
    saved: Callable[[str], dict[str, Checker]],
) -> list[ImplementationStatus]:
    records = conformance_records(session)
    checker = stored_checker(session, ref.name) or saved(ref.value.upload_id or "").get(ref.name)
    if checker is None:
        # Its upload has expired.
        with session.transaction(_COMMAND) as operation:
            records.delete(operation, ref)
        return []
    asked = checker.implementation.limits
    limits = Limits(
        min(asked.memory_mb, CEILING.memory_mb), asked.vcpu, min(asked.timeout_seconds, CEILING.timeout_seconds)
    )
    # A digest is fetched under the name that first registered it.
    checker = replace(checker, implementation=replace(checker.implementation, image_ref=image_ref, limits=limits))
    fixtures = checker.fixtures
    ran = list(
        zip(fixtures, run_all(session, [fixture_run(checker, each) for each in fixtures], runtimes), strict=True)
    )
    settled = _update(
        session,
        records,
        ref.name,
        conformance="passed" if all(meets(*each) for each in ran) else "failed",
        outcomes={fixture.key: outcome.without_output() for fixture, outcome in ran},
    )
    return [implementation_status(ref.name, settled)] if settled else []


def _saved_checkers(session: Session, upload_id: str) -> dict[str, Checker]:
    upload = session.tables.uploads.value(upload_id)
    if upload is None:
        return {}
    return {each.id: each for each in checkers_of(compile_package(saved_tree(session.store.objects, upload)))}


def _update(session: Session, records: Refs[Any], name: str, **changes: Any) -> Any:
    """No lock is held while code runs, so the record is read afresh."""
    with session.transaction(_COMMAND) as operation:
        ref = records.get(name)
        if ref is None:
            return None
        if (changed := replace(ref.value, **changes)) != ref.value:
            records.set(operation, name, ref, changed)
        return changed

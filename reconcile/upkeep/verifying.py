"""`fsck`: verify the whole store, and say who needs what is damaged."""

from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct

from ...cas.audit import Audit, Fault, FaultCode
from ...cas.errors import TfpCasError
from ..model.findings import counted
from ..model.reports import Report
from ..state.access import Access
from ..state.caller import LOCAL_USER
from ..state.session import Session
from .dependents import Dependents
from .outcome_checks import check_outcomes
from .record_checks import RecordChecks
from .totals import PublishedTotals


class Damage(Struct):
    """`subject` is an object's `address`, a ref's kind and name, or a part of the database."""

    code: FaultCode
    subject: str
    address: str | None
    message: str
    problems: list[str]
    # As SLUG@N.
    revisions: list[str] = []
    mechanisms: list[str] = []
    uploads: list[str] = []
    proposals: list[str] = []
    submissions: list[str] = []


class FsckReport(Report):
    """The counts are of what was checked. `repaired` holds the faults that a repair mended, and `errors` the rest."""

    errors: list[Damage]
    objects: int
    revisions: int
    ref_versions: int
    repaired: list[Damage] = []


class _Tally:
    def __init__(self, session: Session, doing: str, total: Callable[[], int]) -> None:
        self._progress, self._doing, self._total = session.progress, doing, total
        self.done = 0

    def advance(self, count: int) -> None:
        self.done += count
        if self._progress:
            self._progress(self._doing, self.done, max(self.done, self._total()))


def fsck(session: Session, *, repair: bool = False, claim_objects: bool = False) -> FsckReport:
    _require_permission(session)
    if claim_objects:
        with session.store.locked():
            session.store.objects.large.claim()
    report, _ = _check(session)
    if repair and report.errors:
        from ...cas.repair import repair as repair_store

        with session.transaction("fsck"):
            repair_store(session.store)
        found, (report, totals) = report.errors, _check(session)
        # Only the rest of the repair makes it possible to count these.
        if [each.subject for each in report.errors] == [totals.SUBJECT]:
            with session.transaction("fsck"):
                totals.repair()
            found += [each for each in report.errors if each not in found]
            report.errors = []
        left = {(each.code, each.subject) for each in report.errors}
        report.repaired = [each for each in found if (each.code, each.subject) not in left]
    if report.errors:
        faults, cure = counted(len(report.errors), "fault"), _cure(report.errors, was_repaired=repair)
        report.fail(TfpCasError("check_failed", f"The store has {faults}. {cure}"))
    return report


def _require_permission(session: Session) -> None:
    # The store's own user needs no record of their abilities, which may be the very thing that is damaged.
    if session.user != LOCAL_USER or session.token_abilities is not None:
        Access(session).require_whole_store("check the store")


def _cure(errors: list[Damage], *, was_repaired: bool) -> str:
    rest = "publish each damaged object's bytes again"
    if any(each.address is None for each in errors):
        rest = "restore a backup, or see Recovery in docs/backups.md"
    if was_repaired:
        return f"The store alone cannot mend what is left: {rest}."
    return f"Run `tfp-cas fsck --repair`. For whatever that leaves, {rest}."


def find_damage(session: Session) -> list[Damage]:
    """Make the checks of `fsck`, and write nothing."""
    return _check(session, recording=False)[0].errors


def _check(session: Session, *, recording: bool = True) -> tuple[FsckReport, PublishedTotals]:
    store = session.store
    audit = Audit(store)
    totals = PublishedTotals(store, audit)
    records = RecordChecks(session, audit, totals)
    objects = _Tally(session, "Checking objects", lambda: store.counters.totals()["objects"])
    versions = _Tally(session, "Checking refs", store.last_version)
    with audit.checking_tables():
        audit.check_objects(objects.advance)
        audit.check_operations()
        for page in audit.sound_versions():
            with audit.surviving("refs"):
                records.check(page)
            versions.advance(len(page))
    totals.check()
    check_outcomes(session, audit)

    addresses = {fault.subject for fault in audit.faults if fault.code in ("damaged_object", "missing_object")}
    # Writing among damaged pages could spread the damage.
    if recording and all(fault.code != "damaged_database" for fault in audit.faults):
        _record(session, addresses)
    dependents = Dependents(session, addresses)
    errors = [_damage(fault, dependents, is_object=fault.subject in addresses) for fault in sorted(audit.faults)]
    return FsckReport(errors, objects.done, records.revisions, versions.done), totals


def _record(session: Session, addresses: set[str]) -> None:
    """Lets a draft of noops heal them. A read-only or full store is still worth checking."""
    objects = session.store.objects
    with suppress(TfpCasError):
        if objects.known_damaged() != addresses:
            with session.transaction("fsck"):
                objects.record_damaged(addresses)


def _damage(fault: Fault, dependents: Dependents, *, is_object: bool) -> Damage:
    subject = fault.subject
    if not is_object:
        kind, _, name = subject.partition(" ")
        return Damage(fault.code, subject, None, fault.message, [name] if kind == "problem" else [])
    revisions = sorted(dependents.revisions[subject])
    return Damage(
        fault.code,
        subject,
        subject,
        fault.message,
        problems=sorted({slug for slug, _ in revisions}),
        revisions=[f"{slug}@{number}" for slug, number in revisions],
        mechanisms=sorted(dependents.mechanisms[subject]),
        uploads=sorted(dependents.uploads[subject]),
        proposals=sorted(dependents.proposals[subject]),
        submissions=sorted(dependents.submissions[subject]),
    )

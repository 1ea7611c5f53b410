"""The source's side of a clone or a pull. It only reads, and keeps no writer waiting."""

from collections.abc import Iterator
from hashlib import sha256
from typing import IO, Any

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from ...cas.blob import PACKED_MAX_BYTES
from ...cas.errors import TfpCasError, damaged
from ...cas.ref_versions import Version
from ..model.clock import parse_time
from ..model.clone_records import CloneState
from ..model.records import Evaluation
from ..state import kinds
from ..state.access import Access
from ..state.kinds import KINDS
from ..state.seals import evaluations_of, unsealed_at
from ..state.session import Session
from .messages import Changes, CopiedObject, CopiedOperation, CopiedVersion, Start
from .selection import Selection

_OPERATIONS_HASHED = 64
_PAGE_MAX_BYTES = 8 << 20
# What `log --operation` tells an owner of an administrator's publication in their work.
_SHOWN_TO_AN_OWNER = ("campaign", "counts", "plan_hash", "checker_changes")
_RESET = (
    "The clone is unchanged, and may hold work that the source lacks: `tfp-cas fork DIR` keeps a copy of it. "
    "Then `tfp-cas pull --reset` makes it match the source."
)


def changes(session: Session, since: CloneState | None, include_sealed: bool) -> Iterator[Changes]:
    """All that a clone in the state `since` lacks. None stands for a new clone."""
    if since:
        _require_same_history(session, since)
        is_released = since.next_release and session.clock().has_really_passed(since.next_release)
        if is_released or since.include_sealed != include_sealed:
            since = None
    return _Sender(session, since, include_sealed).pages()


def open_needed(session: Session, kind: str, name: str, address: str, include_sealed: bool) -> IO[bytes]:
    """An object of one Problem or mechanism. Naming that saves the search for a place where the caller may see it."""
    access, tables, records = Access(session), session.tables, list[Any]()
    if kind == kinds.PROBLEM.name and (ref := tables.problems.get(name)) and access.sees_problem(ref.value):
        records = [each.value for each in tables.problems.history(ref)]
    elif kind == kinds.MECHANISM.name and (mechanism := tables.mechanisms.value(name)):
        records = [mechanism]
    for needs in (KINDS[kind].needs(record) for record in records):
        evaluation = evaluations_of(session, [address]).get(address) if address in needs.private else None
        if address in needs.public or (evaluation and _may_have(session, access, evaluation, include_sealed)):
            return session.store.objects.open(address)
    raise TfpCasError("not_found", f"The source no longer offers the object {address[:71]}. Run this again.")


def _may_have(session: Session, access: Access, evaluation: Evaluation, include_sealed: bool) -> bool:
    is_allowed = include_sealed and access.caller.manages(evaluation.owner)
    return is_allowed or unsealed_at(evaluation, session.clock()) is not None


def _require_same_history(session: Session, since: CloneState) -> None:
    if since.user != session.user:
        cure = f"Pull as {since.user}, or make a clone of your own."
        raise TfpCasError(
            "forbidden", f"This clone holds what {since.user} may list, and you are {session.user}. {cure}"
        )
    if since.store_id != session.store.id:
        raise TfpCasError("conflict", f"The source is not the store that was cloned. It may be a fork of it. {_RESET}")
    is_logged = 0 <= since.operation <= session.store.operations.last_id()
    if not is_logged or _history_hash(session, since.operation) != since.history_hash:
        cause = f"The source has lost operation {since.operation}, as it would if it was put back from a backup."
        raise TfpCasError("conflict", f"{cause} {_RESET}")


def _history_hash(session: Session, operation: int) -> str:
    """It covers many operations, since one alone may be repeated exactly under a simulated date."""
    numbers = range(max(1, operation - _OPERATIONS_HASHED + 1), operation + 1)
    with session.store.reading():
        return sha256(msgspec.json.encode([session.store.operations.get(each) for each in numbers])).hexdigest()


class _Sender:
    def __init__(self, session: Session, since: CloneState | None, include_sealed: bool) -> None:
        self._session, self._include_sealed = session, include_sealed
        self._selection = Selection(session, since)
        self._access, self._operation = self._selection.now, self._selection.after_operation
        self._next_release = since.next_release if since and self._operation else None

    def pages(self) -> Iterator[Changes]:
        session, caller = self._session, self._access.caller
        yield Changes(Start(self._operation, sorted(caller.abilities)))
        for page in self._selection.pages():
            if page:
                yield from self._changes(page)
        # Not the store's last operation, whose number would tell how much hidden work has been done since.
        last = max(self._operation, self._selection.last_hiding)
        who = caller.name, self._access.sees_whole_store, self._include_sealed
        yield Changes(end=CloneState(session.store.id, *who, last, _history_hash(session, last), self._next_release))

    def _changes(self, page: list[tuple[Version, Any]]) -> Iterator[Changes]:
        """The objects of these versions, in pages of a bounded size, and with the last of them the versions."""
        needed_by: dict[str, Version] = {}
        sealed: dict[str, Version] = {}
        for version, record in page:
            if record is not None:
                needs = KINDS[version.kind].needs(record)
                needed_by.update(dict.fromkeys(needs.public, version))
                if version.kind == kinds.SEALED.name:
                    sealed.setdefault(version.name, version)
                sealed.update(dict.fromkeys(needs.private, version))
        given = self._given(sealed)
        # A seal may be recorded on the page before its Problem, and its file goes with the Problem.
        needed_by.update({each: sealed[each] for each in given if sealed[each].kind != kinds.SEALED.name})
        changes, user = Changes(), self._access.caller.name
        own = {version.operation for version, record in page if getattr(record, "owner", None) == user}
        own.update(each.operation for each, _ in page if each.name.endswith(f"/{user}"))
        for version, record in page:
            if version.operation > self._operation:
                self._operation = version.operation
                changes.operations.append(self._copied_operation(version.operation, version.operation in own))
            number, kind, name = version.operation, version.kind, version.name
            changes.versions.append(
                CopiedVersion(number, kind, name, not version.previous, self._value(version, record))
            )
            if kind == kinds.SEALED.name and not version.previous and name not in given:
                changes.versions.append(CopiedVersion(number, kinds.WITHHELD.name, name, True, Raw(b"true")))
        for objects in self._objects(needed_by):
            if changes.objects:
                yield Changes(objects=changes.objects)
            changes.objects = objects
        yield changes

    def _given(self, sealed: dict[str, Version]) -> set[str]:
        """Those of the sealed addresses whose bytes the clone gets."""
        session, given = self._session, set()
        for address, evaluation in evaluations_of(session, sealed).items():
            if _may_have(session, self._access, evaluation, self._include_sealed):
                given.add(address)
            else:
                dates = filter(None, (self._next_release, evaluation.policy.sealed_until))
                self._next_release = min(dates, key=parse_time)
        # The source may itself be a clone that lacks them.
        return given.difference(kinds.WITHHELD.refs(session.store).get_many(given)) if given else given

    def _objects(self, needed_by: dict[str, Version]) -> Iterator[list[CopiedObject]]:
        objects = self._session.store.objects
        found = objects.locate(needed_by)
        if lost := needed_by.keys() - found.keys():
            raise damaged(f"Object {min(lost)}")
        large = [(each, needed_by[each.address]) for each in found.values() if each.size > PACKED_MAX_BYTES]
        page, size = [CopiedObject(each.address, each.size, None, (by.kind, by.name)) for each, by in large], 0
        for stored, data in objects.packed(each for each in found.values() if each.size <= PACKED_MAX_BYTES):
            if data is None:
                raise damaged(f"Object {stored.address}")
            page.append(CopiedObject(stored.address, len(data), data))
            if (size := size + len(data)) >= _PAGE_MAX_BYTES:
                yield page
                page, size = [], 0
        yield page

    def _copied_operation(self, number: int, changed_own_work: bool) -> CopiedOperation:
        """Another user's operation keeps who and when, which a Problem's history shows. Its details tell more."""
        entry = self._session.store.operations.get(number)
        details = entry.details
        if not self._access.sees_operation(entry):
            details = {key: details[key] for key in _SHOWN_TO_AN_OWNER if key in details and changed_own_work}
        return CopiedOperation(entry.id, entry.command, entry.user, entry.at, details)

    def _value(self, version: Version, record: Any) -> Raw:
        is_foreign = version.kind == kinds.MECHANISM.name and not self._access.caller.sees(record.created_by)
        if is_foreign and record.source.startswith("problems/"):
            # The folder in which it was first published may be named after a private Problem.
            return Raw(msgspec.json.encode(replace(record, source=f"problems/-/{record.source.split('/', 2)[2]}")))
        return Raw(version.value)

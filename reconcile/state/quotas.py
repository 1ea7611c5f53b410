"""How many bytes each user may store, and how many they do.

A charge is a number of bytes under a name. What can be removed again, such as an upload, has a charge of its own.
What is kept for good adds to a running total, so that adding up a user's charges stays quick.
"""

from collections.abc import Iterator
from itertools import takewhile

from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ...cas.refs import Ref
from .session import Session

CONTRIBUTOR_QUOTA_BYTES = 100 << 20
# About what a record takes in the store, so that even empty ones add up.
RECORD_BYTES = 1000
# And what each version of a ref takes beside its value.
_VERSION_BYTES = 150
UNLIMITED = -1
# What was removed but is on the disk until gc runs. It is no part of the quota, but may only be this many times it.
_REMOVED, _REMOVED_QUOTAS = "removed", 4
# The records of a user's operations, which are kept for good. They have an allowance of their own, so that someone
# whose quota is full can still sign in, make room, or make their work private.
_HISTORY = "history"
# These only end what an earlier operation began, and nobody may be kept from that.
_NEVER_REFUSED = ("revoke token", "sign out", "uploads rm", "withdraw_proposal")


def quota_of(session: Session, user: str) -> int | None:
    """None is no limit, which is the default for those who may publish."""
    quota = session.tables.quotas.value(user) if session.has_store else None
    if quota is None:
        return CONTRIBUTOR_QUOTA_BYTES if {"author", "admin"}.isdisjoint(session.abilities_of(user)) else None
    return None if quota == UNLIMITED else quota


def used_bytes(session: Session, user: str) -> int:
    apart = (f"{user}/{_REMOVED}", f"{user}/{_HISTORY}")
    return sum(ref.value for ref in _charges(session, f"{user}/") if ref.name not in apart)


def require_room(session: Session, size_bytes: int) -> None:
    """Raise unless the caller may store this many more bytes."""
    session.require_writable()
    user = session.user
    if session.caller().is_operator or (quota := quota_of(session, user)) is None:
        return
    if (used := used_bytes(session, user)) + size_bytes > quota:
        raise TfpCasError(
            "quota_exceeded",
            f"{user} may store {quota:,} bytes and has {used:,}, so there is no room for {size_bytes:,} more. "
            "Remove uploads with `tfp-cas uploads rm ID`, "
            f"or ask an administrator to run `tfp-cas user quota {user} SIZE`.",
        )
    _require_gc_not_overdue(session, user, quota)


def _require_gc_not_overdue(session: Session, user: str, quota: int) -> None:
    removed = session.tables.charges.value(f"{user}/{_REMOVED}") if session.has_store else None
    if removed and removed > _REMOVED_QUOTAS * quota:
        cure = "Ask the store's operator to run `tfp-cas gc`."
        raise TfpCasError("quota_exceeded", f"{user} has removed {removed:,} bytes that are still on the disk. {cure}")


def add_charge(session: Session, operation: Operation, name: str, size_bytes: int) -> None:
    """Add to the caller's charge of this name, or raise `quota_exceeded`. The operator of a store is not charged."""
    if size_bytes and not session.caller().is_operator:
        require_room(session, size_bytes)
        _add(session, operation, f"{session.user}/{name}", size_bytes)


def drop_charge(session: Session, operation: Operation, user: str, name: str, left_bytes: int = 0) -> None:
    """End a charge, if there is one. `left_bytes` of it stay on the disk until gc runs."""
    if ref := session.tables.charges.get(f"{user}/{name}"):
        session.tables.charges.delete(operation, ref)
        if left_bytes:
            _add(session, operation, f"{user}/{_REMOVED}", left_bytes)


def charge_replaced(session: Session, operation: Operation, size_bytes: int) -> None:
    """Count what the caller has replaced, which stays on the disk until gc runs."""
    if size_bytes and not session.caller().is_operator and (quota := quota_of(session, session.user)) is not None:
        _require_gc_not_overdue(session, session.user, quota)
        _add(session, operation, f"{session.user}/{_REMOVED}", size_bytes)


def charge_history(session: Session, operation: Operation) -> None:
    """Count what an operation has recorded, so that no call can be repeated until the disk is full."""
    user = operation.user
    if session.store.last_version() == operation.after_version or (quota := quota_of(session, user)) is None:
        return
    size_bytes = RECORD_BYTES + sum(
        _VERSION_BYTES + len(each.value)
        for page in session.store.version_pages(operation.after_version)
        for each in page
    )
    allowance, key = max(quota, CONTRIBUTOR_QUOTA_BYTES), f"{user}/{_HISTORY}"
    if (session.tables.charges.value(key) or 0) + size_bytes > allowance and operation.command not in _NEVER_REFUSED:
        cure = f"Ask an administrator to allow more with `tfp-cas user quota {user} SIZE`."
        raise TfpCasError("quota_exceeded", f"The log of {user}'s changes has reached {allowance:,} bytes. {cure}")
    _add(session, operation, key, size_bytes)


def forget_removed(session: Session, operation: Operation) -> None:
    """For gc, which takes what users have removed off the disk."""
    for ref in [each for each in _charges(session, "") if each.name.partition("/")[2] == _REMOVED]:
        session.tables.charges.delete(operation, ref)


def _add(session: Session, operation: Operation, key: str, size_bytes: int) -> None:
    ref = session.tables.charges.get(key)
    session.tables.charges.set(operation, key, ref, size_bytes + (ref.value if ref else 0))


def _charges(session: Session, prefix: str) -> Iterator[Ref[int]]:
    refs = session.tables.charges.scan(after=prefix) if session.has_store else ()
    return takewhile(lambda ref: ref.name.startswith(prefix), refs)

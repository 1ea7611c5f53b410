"""Set how many bytes a user may store."""

import re
from decimal import Decimal

from ...cas.errors import usage_error
from ..model.findings import quoted
from ..state.caller import checked_user_name
from ..state.quotas import UNLIMITED
from ..state.session import Session
from .users import UserReport, described_user, require_operator

_SIZE = re.compile(r"([0-9]{1,18}(?:\.[0-9]{1,9})?) ?(?:([kmgt])(i?))?b?")
_MAX_BYTES = 1 << 53


def set_quota(session: Session, name: str, size: int | str) -> UserReport:
    """A quota below what the user has stored removes nothing. It only stops them from adding more."""
    checked_user_name(name)
    quota = _quota_from(str(size))
    require_operator(session)
    with session.transaction("user quota", creating=True) as operation:
        require_operator(session)
        ref = session.tables.quotas.get(name)
        operation.details.update(name=name, quota=str(size))
        changed = quota != (ref.value if ref else None)
        if quota is None and ref:
            session.tables.quotas.delete(operation, ref)
        elif quota is not None and changed:
            session.tables.quotas.set(operation, name, ref, quota)
    return UserReport(described_user(session, name), changed)


def _quota_from(typed: str) -> int | None:
    """None stands for the default."""
    text = typed.strip().lower()
    if text in ("default", "unlimited"):
        return None if text == "default" else UNLIMITED
    if found := _SIZE.fullmatch(text):
        number, prefix, binary = found.groups()
        unit: int = (1024 if binary else 1000) ** ("kmgt".index(prefix) + 1) if prefix else 1
        if (size := int(Decimal(number) * unit)) < _MAX_BYTES:
            return size
    raise usage_error(f"{quoted(typed)} is not a size. Write it like 500MB or 2GiB, or as `unlimited` or `default`.")

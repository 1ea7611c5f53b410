"""What tokens, invitations and sessions have in common: a secret that is stored only as a hash, and an expiry."""

import re
import secrets
from datetime import UTC, datetime, timedelta
from hashlib import sha256

from ...cas.errors import usage_error
from ..model.clock import format_time, parse_time
from ..model.findings import quoted

ID_DIGITS = 12
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def new_secret() -> str:
    return secrets.token_hex(32)


def digest_of(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow or salted hash would add nothing.
    return sha256(secret.encode(errors="backslashreplace")).hexdigest()


def time_after(lifetime: timedelta) -> str:
    """By the real clock: a simulated date neither ends a credential nor revives one."""
    return format_time((datetime.now(UTC) + lifetime).replace(microsecond=0))


def has_expired(expires_at: str | None) -> bool:
    return expires_at is not None and parse_time(expires_at) <= datetime.now(UTC)


def expiry_of(typed: str) -> str:
    """The time that a length such as `30d`, a date or an RFC 3339 time stands for. It must be in the future."""
    try:
        if length := re.fullmatch(r"([0-9]+) ?([smhdw])", typed):
            expires_at = time_after(timedelta(**{_UNITS[length[2]]: int(length[1])}))
        else:
            expires_at = format_time(parse_time(typed if "T" in typed else f"{typed}T00:00:00Z"))
    except (ValueError, OverflowError):
        cure = "Give a length, such as 90m, 12h or 30d, or a date, such as 2030-06-01."
        raise usage_error(f"{quoted(typed)} is not an expiry. {cure}") from None
    if has_expired(expires_at):
        raise usage_error(f"The expiry {expires_at} has passed. Give one in the future.")
    return expires_at

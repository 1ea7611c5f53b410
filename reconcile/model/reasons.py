"""The reason that a user gives for a decision."""

from ...cas.errors import usage_error

REASON_MAX_LENGTH = 4000


def checked_reason(reason: str | None, deed: str) -> str:
    """`deed` begins the sentence that refuses it."""
    if not reason or reason.isspace() or len(reason) > REASON_MAX_LENGTH:
        raise usage_error(f"{deed} needs a reason of 1 to {REASON_MAX_LENGTH:,} characters. Give it with --reason.")
    return reason

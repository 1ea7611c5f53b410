"""The reason that a user gives for a decision."""

from ...cas.errors import usage_error

REASON_MAX_LENGTH = 4000


def checked_reason(reason: str | None, deed: str, max_length: int = REASON_MAX_LENGTH) -> str:
    """`deed` begins the sentence that refuses it."""
    if not reason or reason.isspace() or len(reason) > max_length:
        raise usage_error(f"{deed} needs a reason of 1 to {max_length:,} characters. Give it with --reason.")
    return reason

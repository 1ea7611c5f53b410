"""Find the operation that a number or a time names."""

import re
from datetime import datetime

from ...cas.errors import TfpCasError, usage_error
from ..model.clock import format_time, parse_time
from ..model.findings import quoted
from ..state.session import Session

# An operation's number, or a time.
Moment = int | str | datetime


def operation_at(session: Session, at: Moment) -> int:
    """A time names the last operation that was stamped at or before it. A bare date is its first second, in UTC."""
    text = at.isoformat() if isinstance(at, datetime) else str(at).strip()
    if re.fullmatch("[0-9]{1,18}", text):
        if not 1 <= int(text) <= session.store.operations.last_id():
            raise no_such_operation(int(text))
        return int(text)
    try:
        time = parse_time(f"{text}T00:00:00Z" if len(text) == len("2030-06-01") else text)
    except ValueError:
        cure = "Give a number from `tfp-cas log`, a date like 2030-06-01, or a time like 2030-06-01T12:00:00Z."
        raise usage_error(f"{quoted(text)} is neither an operation nor a time with a zone. {cure}") from None
    # Stamps need not rise, since --now sets them, so this cannot search by halving.
    for operation in session.store.operations.newest_first():
        if parse_time(operation.at) <= time:
            return operation.id
    raise TfpCasError("not_found", f"The store has no operation at or before {format_time(time)}. Give a later time.")


def no_such_operation(number: int) -> TfpCasError:
    return TfpCasError("not_found", f"The store has no operation {number}. `tfp-cas log` lists them.")

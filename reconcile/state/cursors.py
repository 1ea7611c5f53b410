"""Cursors: a generator's place in its corpus, moved in the same transaction as its batch."""

import json
from typing import Any

from msgspec import Struct

from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ...cas.refs import Ref
from ..model.findings import quoted
from .quotas import add_charge
from .session import Session

_NAME_MAX_LENGTH = 1000


class CursorMove(Struct, frozen=True):
    """Move the cursor `name` to `to`, only from `expected`. Both are JSON values; None means never set."""

    name: str
    expected: Any
    to: Any


def read_cursor(session: Session, name: str) -> Any:
    text = session.tables.cursors.value(cursor_key(session, name))
    return None if text is None else json.loads(text)


def require_cursor(session: Session, name: str, expected: Any) -> Ref[str] | None:
    ref = session.tables.cursors.get(cursor_key(session, name))
    found, wanted = ref.value if ref else "null", cursor_text(expected)
    if found != wanted:
        message = (
            f"The cursor {quoted(name)} is at {found[:200]}, not {wanted[:200]}. Read it again, and go on from there."
        )
        raise TfpCasError("stale_cursor", message)
    return ref


def move_cursor(session: Session, operation: Operation, move: CursorMove) -> None:
    """A move to None removes it."""
    ref, text = require_cursor(session, move.name, move.expected), cursor_text(move.to)
    start = ref.value if ref else "null"
    if text == start:
        return
    if ref and move.to is None:
        session.tables.cursors.delete(operation, ref)
    else:
        # Anyone may keep cursors, and every value stays in the log.
        add_charge(session, operation, "cursors", len(move.name) + len(start) + 2 * len(text))
        session.tables.cursors.set(operation, cursor_key(session, move.name), ref, text)
    operation.details["cursor"] = {"name": move.name, "from": start, "to": text}


def cursor_key(session: Session, name: str) -> str:
    if not (0 < len(name) <= _NAME_MAX_LENGTH and name.isprintable()):
        raise TfpCasError(
            "usage", f"{quoted(name)} cannot name a cursor. Use 1 to {_NAME_MAX_LENGTH:,} printable characters."
        )
    return f"{session.user}/{name}"


def cursor_text(value: Any) -> str:
    try:
        # Through UTF-8 JSON and back first, so that keys sort as the strings that they will be read as.
        plain = json.loads(json.dumps(value, allow_nan=False, ensure_ascii=False).encode())
        return json.dumps(plain, sort_keys=True, separators=(",", ":"))
    except (TypeError, ValueError, RecursionError) as error:
        raise TfpCasError("usage", f"A cursor's value must be JSON: {error}.") from None

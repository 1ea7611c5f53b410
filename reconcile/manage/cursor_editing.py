"""`cursor get`, `set`, `ls` and `rm`: a user's cursors, apart from any publication."""

import json
from itertools import takewhile
from typing import Any

from msgspec import UNSET, Struct

from ...cas.errors import TfpCasError
from ..model.findings import quoted
from ..model.reports import Report
from ..state.cursors import CursorMove, cursor_key, cursor_text, move_cursor, read_cursor
from ..state.session import Session


class Cursor(Struct):
    name: str
    value: Any


class CursorReport(Report):
    """`value` is null for a cursor that is not set."""

    name: str
    value: Any


class CursorsReport(Report):
    cursors: list[Cursor]


def get_cursor(session: Session, name: str) -> CursorReport:
    return CursorReport(name, read_cursor(session, name))


def set_cursor(session: Session, name: str, value: Any, expected: Any) -> CursorReport:
    # Checked first, so that a slip makes no store.
    cursor_key(session, name)
    value = json.loads(cursor_text(value))
    with session.transaction("cursor set", creating=True) as operation:
        start = read_cursor(session, name) if expected is UNSET else expected
        move_cursor(session, operation, CursorMove(name, start, value))
    return CursorReport(name, value)


def list_cursors(session: Session) -> CursorsReport:
    prefix = f"{session.user}/"
    refs = takewhile(lambda ref: ref.name.startswith(prefix), session.tables.cursors.scan(after=prefix))
    return CursorsReport([Cursor(ref.name.removeprefix(prefix), json.loads(ref.value)) for ref in refs])


def remove_cursor(session: Session, name: str) -> CursorReport:
    with session.transaction("cursor rm") as operation:
        value = read_cursor(session, name)
        if value is None:
            raise TfpCasError("not_found", f"There is no cursor {quoted(name)}. `tfp-cas cursor ls` lists them.")
        move_cursor(session, operation, CursorMove(name, value, None))
    return CursorReport(name, None)

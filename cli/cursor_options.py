"""Cursor values as they are typed."""

import json
from typing import Any

from ..reconcile import CursorMove, quoted, usage_error


def parse_cursor_value(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise usage_error(f"{quoted(text)} is not JSON. Text needs quotes of its own, as in '\"page-2\"'.") from None


def parse_cursor_move(name: str | None, start: str | None, to: str | None) -> CursorMove | None:
    if name is None and start is None and to is None:
        return None
    if name is None or start is None or to is None:
        raise usage_error("--cursor, --from and --to go together. For a new cursor, write --from null.")
    return CursorMove(name, parse_cursor_value(start), parse_cursor_value(to))

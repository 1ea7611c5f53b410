"""Why a checker gave the result that it did."""

from typing import Any

import msgspec

from ...reconcile import summary_of
from ..terminal import Tone, Toned, say, say_text

_ITEMS_SHOWN = 10
_WIDTH = 300
_TONES: dict[str, Tone] = {"verified": "added", "refuted": "removed", "error": "removed", "not_reached": "faint"}


def render_stage(key: str, kind: str, result: str, score: float | None) -> None:
    found = summary_of(result.replace("_", " "), score)
    say(Toned(key, "strong"), f" ({kind}): ", Toned(found, _TONES.get(result, "changed")))


def render_evidence(reason: str | None, evidence: dict[str, Any] | None, detail: str | None) -> None:
    if reason:
        say_text(reason, "    ")
    members = [(name, value) for name, value in (evidence or {}).items() if value != []]
    for name, value in members[:_ITEMS_SHOWN]:
        label = Toned(f"    {name[:_WIDTH]}:", "faint")
        if isinstance(value, list) and isinstance(value[0], dict):
            say(label)
            for item in value[:_ITEMS_SHOWN]:
                say(f"      {_line(item)}")
            _say_rest(value, "      ")
        else:
            say(label, f" {_line(value)}")
    _say_rest(members, "    ")
    if detail:
        say_text(detail, "    | ")


def _line(value: Any) -> str:
    if isinstance(value, dict) and value.keys() >= {"path", "message"}:
        value = f"{value['path'] or '/'}: {value['message']}"
    text = value if isinstance(value, str) else msgspec.json.format(msgspec.json.encode(value).decode(), indent=0)
    return text if len(text) <= _WIDTH else f"{text[:_WIDTH]}..."


def _say_rest(items: list[Any], indent: str) -> None:
    if more := len(items[_ITEMS_SHOWN:]):
        say(Toned(f"{indent}... and {more:,} more. --json lists them all.", "faint"))

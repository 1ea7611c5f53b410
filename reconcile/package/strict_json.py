"""Read JSON that has exactly one meaning, and so exactly one canonical form."""

import json
import re
from math import isfinite
from typing import Any

import msgspec

from ..model.findings import pointer, quoted
from .limits import EXACT_INTEGER_MAX, NESTING_MAX_LEVELS

_SURROGATE = re.compile("[\ud800-\udfff]")


class BadJson(Exception):
    def __init__(self, message: str, code: str = "invalid_json") -> None:
        self.message = message
        self.code = code
        self.steps: list[str | int] = []

    @property
    def path(self) -> str:
        return pointer(*reversed(self.steps))


class _Repeating(dict[str, Any]):
    """Stands in for an object with a repeated key until its place in the document is known."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) == len(pairs):
        return members
    # Each key's first pair uses it up, so the first pair to find its key gone is the repeat.
    return _Repeating({next(key for key, _ in pairs if members.pop(key, members) is members): None})


_DECODER = json.JSONDecoder(object_pairs_hook=_object)
# json.loads would otherwise build a decoder for each call, which costs more than a small document does.
_SHARED_DECODER: Any = lambda: _DECODER  # noqa: E731
_decode_texts = msgspec.json.Decoder(dict[str, str]).decode
_QUOTE = ord('"')


def parse_json(data: bytes, *, hashed: bool = True) -> Any:
    """The document, with whole floats made integers. Raises BadJson.

    A document to be `hashed` may hold no integer whose digits canonical JSON would change.
    """
    try:
        return _object_of_texts(data) or _checked(json.loads(data, cls=_SHARED_DECODER), 1, hashed)
    except json.JSONDecodeError as error:
        raise BadJson(f"line {error.lineno}, column {error.colno}: {_syntax_cause(error)}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadJson(f"line {line}: This is not UTF-8 text. Save the file as UTF-8.") from None
    except ValueError:
        raise BadJson("A number has thousands of digits. Write it as a string.") from None
    except RecursionError:
        raise _too_deep() from None


def _object_of_texts(data: bytes) -> dict[str, str] | None:
    """The document if, like most problem.json files, it plainly holds only text. This is six times as quick."""
    try:
        members = _decode_texts(data)
    except ValueError:
        return None
    # msgspec keeps the last of two equal keys. Each member takes four quotes, so none is left over for a repeat.
    return members if data.count(_QUOTE) == 4 * len(members) else None


def _syntax_cause(error: json.JSONDecodeError) -> str:
    before, here = error.doc[: error.pos].rstrip()[-1:], error.doc[error.pos : error.pos + 1]
    if not error.doc.strip():
        return "The file is empty. Write a JSON object in it."
    if (before == "," and here in ("}", "]")) or "trailing comma" in error.msg:
        return "JSON allows no comma after the last item. Remove it."
    if here == "`":
        return "This is a Markdown code fence, not JSON. Remove the lines of backticks."
    if here in ("/", "#"):
        return "JSON has no comments. Remove this one."
    if here in ("'", "\u201c", "\u201d", "\u2018", "\u2019"):
        return 'JSON takes straight double quotes only. Write " here.'
    return f"{error.msg.removesuffix(' at')}. Correct the JSON syntax here."


def _checked(value: Any, level: int, hashed: bool) -> Any:
    kind = type(value)
    if kind is str:
        if not value.isascii() and _SURROGATE.search(value):
            raise BadJson("This text holds half of a surrogate pair. Write the whole character, or remove it.")
    elif kind is dict or kind is list:
        if level > NESTING_MAX_LEVELS:
            raise _too_deep()
        if kind is dict:
            _checked("".join(value), level, hashed)
        for step, member in value.items() if kind is dict else enumerate(value):
            if type(member) is not str or not member.isascii():
                try:
                    value[step] = _checked(member, level + 1, hashed)
                except BadJson as error:
                    if error.code == "invalid_json":
                        error.steps.append(step)
                    raise
    elif kind is float or kind is int:
        return _number(value, hashed)
    elif kind is _Repeating:
        key = _checked(next(iter(value)), level, hashed)
        repeated = BadJson(f"The key {quoted(key)} is written twice. Keep one.")
        repeated.steps.append(key)
        raise repeated
    return value


def _number(value: float, hashed: bool) -> float:
    if abs(value) <= EXACT_INTEGER_MAX:
        return int(value) if value == int(value) else value
    if type(value) is not int:
        if not isfinite(value):
            raise BadJson("JSON has no NaN or infinity. Write a finite number, or null.")
    elif hashed:
        from decimal import Decimal

        # Canonical JSON knows only floats. It writes 1.5e18 out in full, so an integer that keeps its digits is taken.
        nearest = float(Decimal(value))
        if Decimal(repr(nearest)) != value:
            raise BadJson("This integer is past 2^53, and hashing would round it. Write it as a string, or round it.")
        return nearest
    return value


def _too_deep() -> BadJson:
    return BadJson(f"The JSON is nested past the limit of {NESTING_MAX_LEVELS} levels. Flatten it.", "rule_violation")

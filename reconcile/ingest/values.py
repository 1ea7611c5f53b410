"""How a record's values are written: as text, as JSON, as a slug or as a hash. Never as Python would print them."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from hashlib import sha256
from json.encoder import encode_basestring
from typing import Any, Self

from jinja2 import Undefined

from ..model.findings import quoted

_NOT_IN_A_SLUG = re.compile("[^A-Za-z0-9]+")
_HASH_DIGITS = 16
_encode_scalar = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


class RenderError(Exception):
    """A template cannot be rendered for a record. `unquoted` is the reason with none of the record's values in it."""

    def __init__(self, reason: str, unquoted: str | None = None) -> None:
        self.reason, self.unquoted = reason, unquoted or reason


class NotFinite(RenderError):
    """A value is a NaN or an infinity."""


class Number(float):
    """A number that is written with the digits that its source has. Arithmetic on it gives an ordinary float."""

    _digits: str

    def __new__(cls, digits: str) -> Self:
        number = super().__new__(cls, digits)
        number._digits = digits
        return number

    def __repr__(self) -> str:
        return self._digits

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self._digits,)


class _Json(str):
    """What `tojson` gives, which a .json.j2 file must not quote again."""


def as_json(value: Any) -> str:
    if type(value) is str:
        return encode_basestring(value)
    return str(value) if type(value) in (int, _Json) else _encode(value, None, "")


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else as_json(not_null(value))


def not_null(value: Any) -> Any:
    if value is None or (type(value) is tuple and None in value):
        raise RenderError('A null cannot be written as text. Give it a stand-in, as in {{ field or "" }}.')
    return value


def to_json(value: Any, indent: int | str | None = None) -> _Json:
    return _Json(_encode(value, " " * indent if isinstance(indent, int) else indent, "\n"))


def slug_of(value: Any) -> str:
    text = as_text(value)
    if not text.isascii():
        text = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    if slug := _NOT_IN_A_SLUG.sub("-", text).strip("-"):
        return slug
    reason = "The slug filter found no ASCII letter or digit in {}."
    raise RenderError(reason.format(quoted(value)), reason.format("its value"))


def hash_of(value: Any) -> str:
    return sha256(value if isinstance(value, bytes) else as_text(value).encode()).hexdigest()[:_HASH_DIGITS]


def _encode(value: Any, indent: str | None, newline: str) -> str:
    """The layout of `json.dumps`, which cannot itself be made to keep a number's digits."""
    if isinstance(value, Number):
        return repr(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise NotFinite("A NaN or an infinity cannot be written. Put a finite number or a null in its place.")
    if value is None or isinstance(value, str | int | float):
        return _encode_scalar(value)
    if isinstance(value, Undefined):
        str(value)  # Raises, with the name that is missing.
    if isinstance(value, bytes):
        raise RenderError("Bytes can be written only as a whole file. Leave {{ field }} alone in a file of its own.")
    inner = newline + (indent or "")
    if isinstance(value, Mapping):
        ends = "{}"
        items = [f"{_encode_key(key)}: {_encode(each, indent, inner)}" for key, each in value.items()]
    elif isinstance(value, Iterable) and not isinstance(value, set):
        ends, items = "[]", [_encode(each, indent, inner) for each in value]
    else:
        raise RenderError(f"A {type(value).__name__} is not a JSON value, so it cannot be written.")
    if indent is None or not items:
        return ends[0] + ", ".join(items) + ends[1]
    return ends[0] + inner + f",{inner}".join(items) + newline + ends[1]


def _encode_key(key: Any) -> str:
    return _encode_scalar(key if isinstance(key, str) else as_json(key))

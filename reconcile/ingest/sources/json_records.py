"""Parse one JSON record. Unlike an authored document, it keeps its numbers' digits, and no fault quotes it."""

import json
from typing import Any, NoReturn

from ..values import Number

NOT_AN_OBJECT = "This is JSON, but not an object. Write its fields in braces."
TOO_DEEP = "The JSON is nested hundreds deep, or has a number with thousands of digits."


class BadRecord(Exception):
    """`is_whole` says that more bytes could not be the cure."""

    def __init__(self, reason: str, *, is_whole: bool = True) -> None:
        self.reason, self.is_whole = reason, is_whole


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise BadRecord("An object has the same key twice. Keep one.")
    return fields


def _constant(name: str) -> NoReturn:
    raise BadRecord(f"JSON has no {name}. Write a finite number, or null.")


def _integer(digits: str) -> int | Number:
    return Number(digits) if digits == "-0" else int(digits)


DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=_constant, parse_float=Number, parse_int=_integer)


def parse_value(data: bytes) -> Any:
    """Raises BadRecord."""
    try:
        text = data.decode()
        # The usual record has no white space around it, and this spares it the search for some.
        if text[:1] == "{" and text[-1] == "}" and (parsed := DECODER.raw_decode(text))[1] == len(text):
            return parsed[0]
        return DECODER.decode(text)
    except UnicodeDecodeError as error:
        raise BadRecord(f"Byte {error.start + 1} is not UTF-8. Save the file as UTF-8.", is_whole=False) from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}" if error.lineno > 1 else f"column {error.colno}"
        raise BadRecord(f"This is not JSON: {error.msg.removesuffix(' at')} at {where}.", is_whole=False) from None
    except (ValueError, RecursionError):
        raise BadRecord(TOO_DEEP) from None

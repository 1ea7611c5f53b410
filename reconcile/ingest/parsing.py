"""Read one line as a record, and recognise a file that is not JSON Lines."""

import json
import re
from typing import Any, NoReturn

from ..package.limits import mebibytes
from .values import Number

RECORD_MAX_BYTES = 16 << 20

_OTHER_FORMATS = (
    (rb"\s*\[\s*(\{|$)", "is a JSON array. Write one object on each line, as `jq -c '.[]'` does."),
    (rb"\s*\{\s*$", "is JSON spread over several lines. Write one object on each line, as `jq -c .` does."),
    (rb"\xff\xfe|\xfe\xff|.{0,64}\x00", "is not UTF-8 text. Save it as UTF-8, plain or compressed with gzip."),
    (rb"[^\r]*\}\r+\{", "ends its lines with CR alone. Save it with LF or CRLF line ends."),
)


class BadRecord(Exception):
    """`reason` quotes nothing from the record. `is_whole` says that more bytes could not be the cure."""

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


# Not the reader of authored documents: a corpus's 5.0 must not become 5, and no reason may quote the line.
_decode = json.JSONDecoder(
    object_pairs_hook=_object, parse_constant=_constant, parse_float=Number, parse_int=_integer
).decode


def parse_record(data: bytes) -> dict[str, Any]:
    if len(data) > RECORD_MAX_BYTES:
        raise BadRecord(f"The line is past the limit of {mebibytes(RECORD_MAX_BYTES)}. Shorten it.", is_whole=False)
    try:
        record = _decode(data.decode())
    except UnicodeDecodeError as error:
        raise BadRecord(f"Byte {error.start + 1} is not UTF-8. Save the file as UTF-8.", is_whole=False) from None
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.pos + 1}"
        raise BadRecord(f"The line is not JSON: {cause}.", is_whole=False) from None
    except (ValueError, RecursionError):
        raise BadRecord("The JSON is nested hundreds deep, or has a number with thousands of digits.") from None
    if not isinstance(record, dict):
        raise BadRecord("The line is JSON, but not an object. Write its fields in braces.")
    return record


def other_format(first_line: bytes) -> str | None:
    """What the file is instead, if its first line settles that."""
    return next((advice for pattern, advice in _OTHER_FORMATS if re.match(pattern, first_line)), None)


def looks_like_table(first_line: bytes) -> bool:
    return re.match(rb"[^{\[]*[,;\t]", first_line) is not None

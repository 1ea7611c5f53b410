"""Fields of a Contract that tfp-cas does not know.

The hosted service may know more fields than we do, so most are kept and hashed. One is refused where ignoring it could
publish a sealed file or change how answers are judged.
"""

from collections.abc import Collection
from typing import Any

import msgspec
from msgspec import Struct

from ..model.findings import pointer, quoted, suggestion
from .contract_document import Limits, Slot
from .reader import Reader

# Losing one of these changes nothing but what people read.
_PROSE = frozenset(("title", "description", "description_md", "answer_format_md"))
_BELONGS_ELSEWHERE = {
    "sealed": "It has an effect only on a slot, in reference_inputs.",
    "sealing": "It has an effect only in problem.json.",
    **dict.fromkeys(Limits.__struct_fields__, "It has an effect only inside a stage's limits."),
}


def with_unknown_fields(reader: Reader, file: str, known: Any, authored: Any, path: str = "") -> Any:
    """`known` as plain JSON with its defaults filled in, plus the fields that only `authored` has, each reported."""
    authored = {} if authored is None else authored
    if isinstance(known, Struct):
        fields = msgspec.structs.asdict(known)
        unknown = {name: value for name, value in authored.items() if name not in fields}
        for name in unknown:
            if cure := _reason_to_refuse(known, name, authored):
                reader.error(file, path + pointer(name), "schema_violation", f"Unknown field {quoted(name)}. {cure}")
            else:
                message = f"The field {quoted(name)} is unknown, but kept and hashed. {suggestion(name, fields)}"
                reader.note(file, path + pointer(name), "unknown_field", message)
        return unknown | with_unknown_fields(reader, file, fields, authored, path)
    if isinstance(known, dict):
        return {
            name: with_unknown_fields(reader, file, value, authored.get(name), path + pointer(name))
            if isinstance(value, Struct | dict | list)
            else value
            for name, value in known.items()
        }
    if isinstance(known, list) and known and isinstance(known[0], Struct):
        return [with_unknown_fields(reader, file, item, authored[n], f"{path}/{n}") for n, item in enumerate(known)]
    return known


def _reason_to_refuse(known: Struct, name: str, authored: Collection[str]) -> str | None:
    fields = known.__struct_fields__
    if isinstance(known, Slot):
        return suggestion(name, fields)
    omitted = [field for field in fields if field not in authored and field not in _PROSE]
    # The last words of a name, such as `score` for `expected_score`, are a usual slip too.
    shortened = (field for field in omitted if len(name) > len("kind") and field.endswith(f"_{name}"))
    if meant := _nearest(name, omitted) or next(shortened, None):
        return f"Did you mean {meant!r}? Rename it. If it is another field, write {meant!r} beside it."
    return _BELONGS_ELSEWHERE.get(_nearest(name, _BELONGS_ELSEWHERE) or "")


def _nearest(name: str, fields: Collection[str]) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(name[:200].lower(), fields, n=1, cutoff=0.8)), None)

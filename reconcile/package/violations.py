"""Every way in which a document breaks its schema, in words an author can act on.

msgspec decides quickly whether a document is valid, but names only its first fault.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any

import msgspec
from jsonschema import Draft202012Validator, ValidationError
from referencing import Registry

from ..model.findings import pointer, quoted, suggestion

_MOST = 200
_DERIVED = ("evaluation_id", "unsealed_at", "release_event")
_TYPES = {
    "string": "text in quotes",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}
_BOUNDS = {
    "minimum": "be at least {:,}",
    "exclusiveMinimum": "be more than {:,}",
    "maximum": "be at most {:,}",
    "minLength": "have at least {:,} character(s)",
    "maxLength": "have at most {:,} characters",
    "minItems": "have at least {:,} item(s)",
    "maxItems": "have at most {:,} items",
}


def violations(document: Any, document_type: type) -> list[tuple[str, str]]:
    """Pairs of a JSON pointer and a message."""
    found = list(dict.fromkeys(islice(_describe_all(_validator(document_type).iter_errors(document)), _MOST + 1)))
    return (
        [*found[:_MOST], ("", "There are more faults than these. Fix them and run again.")] if found[_MOST:] else found
    )


def schema_faults(schema: Any) -> list[tuple[str, str]]:
    """What keeps an authored JSON Schema from being one."""
    validator = Draft202012Validator(Draft202012Validator.META_SCHEMA, registry=Registry())
    try:
        faults = {
            pointer(*error.absolute_path): error.message for error in islice(validator.iter_errors(schema), _MOST)
        }
    except RecursionError:
        faults = {"": "it is nested too deeply to check"}
    return [(path, f"This is not a valid JSON Schema: {cause[:200]}. Correct it.") for path, cause in faults.items()]


@cache
def _validator(document_type: type) -> Draft202012Validator:
    return Draft202012Validator(msgspec.json.schema(document_type), registry=Registry())


def _describe_all(errors: Iterable[ValidationError]) -> Iterator[tuple[str, str]]:
    for error in errors:
        path = pointer(*error.absolute_path)
        value: Any = error.instance
        schema: Any = error.schema
        if error.validator == "anyOf":
            yield from _describe_all(each for each in error.context or () if each.validator_value != "null")
        elif error.validator == "additionalProperties":
            for name in (name for name in value if name not in schema["properties"]):
                cure = "It is derived, so remove it." if name in _DERIVED else suggestion(name, schema["properties"])
                yield path + pointer(name), f"Unknown field {quoted(name)}. {cure}"
        elif error.validator == "required":
            for name in (name for name in schema["required"] if name not in value):
                yield path + pointer(name), f"The field {name!r} is required. Add it."
        else:
            yield path, _describe(str(error.validator), error.validator_value, value, schema)


def _describe(keyword: str, expected: Any, value: Any, schema: dict[str, Any]) -> str:
    shown = "This" if isinstance(value, dict | list) else quoted(value) if isinstance(value, str) else _json(value)
    if keyword == "type":
        in_quotes = isinstance(value, str) and expected in ("integer", "number", "boolean")
        return f"{shown} must be {_TYPES[expected]}{', written without quotes' if in_quotes else ''}."
    if keyword == "enum":
        return f"{shown} is not allowed here. {suggestion(value if isinstance(value, str) else '', expected)}"
    if keyword == "pattern":
        return f"{shown} is not allowed here. {schema['description']}"
    return f"{shown} must {_BOUNDS[keyword].format(expected)}."


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()

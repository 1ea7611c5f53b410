"""Correct jsonschema where it follows Python and not the standard: in patterns, and in decimal multiples.

The library has no hook for the patterns behind `additionalProperties` and `unevaluatedProperties`, so importing this
changes its modules. Only the builtins' own process does that.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import jsonschema
from regress import Regex, RegressError

# For checking a schema. In a document, `format` is only an annotation.
PATTERN_SYNTAX = jsonschema.FormatChecker(formats=())
_DESCENT, _MOST_REMEMBERED = {"schema", "_resolver"}, 1024


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Regex:
    return Regex(pattern, "u")


@PATTERN_SYNTAX.checks("regex", raises=RegressError)
def _is_pattern(value: object) -> bool:
    return not isinstance(value, str) or _compiled(value) is not None


def _search(pattern: str, text: str) -> bool:
    return _compiled(pattern).find(text) is not None


def _additional_properties(instance: dict[str, Any], schema: dict[str, Any]) -> Iterator[str]:
    # One at a time: joined with |, as the library has them, their groups would be numbered differently.
    named, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
    return (name for name in instance if name not in named and not any(_search(each, name) for each in patterns))


def _multiple_of(validator: Any, divisor: float, instance: Any, _: Any) -> Iterator[jsonschema.ValidationError]:
    # As written, 19.99 is a multiple of 0.01. As binary floats, it is not.
    if validator.is_type(instance, "number") and Fraction(str(instance)) % Fraction(str(divisor)):
        yield jsonschema.ValidationError(f"{instance!r} is not a multiple of {divisor}")


def _remembering(evolve: Any) -> Any:
    """The library makes a validator for each value that it visits, though the same arguments give an equal one."""
    made: dict[tuple[int, int, int], tuple[Any, ...]] = {}

    def remembered(validator: Any, **changes: Any) -> Any:
        if changes.keys() != _DESCENT:
            return evolve(validator, **changes)
        key = id(validator), id(changes["schema"]), id(changes["_resolver"])
        if key not in made:
            if len(made) == _MOST_REMEMBERED:
                made.clear()
            # Holding the arguments keeps their ids from being used again.
            made[key] = evolve(validator, **changes), validator, changes
        return made[key][0]

    return remembered


for _module in ("_keywords", "_legacy_keywords", "_utils"):
    vars(import_module(f"jsonschema.{_module}"))["re"] = SimpleNamespace(search=_search)
vars(import_module("jsonschema._keywords"))["find_additional_properties"] = _additional_properties
for _draft in ("4", "6", "7", "201909", "202012"):
    _class = getattr(jsonschema, f"Draft{_draft}Validator")
    _class.VALIDATORS["multipleOf"], _class.evolve = _multiple_of, _remembering(_class.evolve)

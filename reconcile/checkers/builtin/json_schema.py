"""json-schema-check:1"""

from functools import lru_cache
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from ...model.findings import pointer, quoted
from ...model.run_result import RunResult, fault
from ...package.strict_json import BadJson, parse_json
from .dialect import PATTERN_SYNTAX

_MOST_ERRORS = 20
_MESSAGE_ENDS = 100


def check_document(schema: bytes, document: bytes) -> RunResult:
    validator = _validator(schema)
    if isinstance(validator, RunResult):
        return validator
    try:
        instance = parse_json(document, hashed=False)
    except BadJson as error:
        if error.code != "invalid_json":
            raise RecursionError from None
        return _finding([{"path": error.path, "keyword": "json", "schema_path": "", "message": error.message}])
    return _validate(validator, instance)


def check_evidence(schema: bytes, evidence: Any) -> RunResult:
    validator = _validator(schema)
    result = validator if isinstance(validator, RunResult) else _validate(validator, evidence)
    if result.evidence:
        result.detail = "\n".join(f"{each['path'] or '/'}: {each['message']}" for each in result.evidence["errors"])
    return result


@lru_cache(maxsize=16)
def _validator(text: bytes) -> Validator | RunResult:
    try:
        schema = parse_json(text, hashed=False)
    except BadJson as error:
        return fault("The schema is not valid JSON.", error.message)
    # A schema that declares an earlier draft gets it: under 2020-12, some of its rules would be passed over.
    declares = isinstance(schema, dict) and isinstance(schema.get("$schema"), str)
    draft: Any = validator_for(schema, default=Draft202012Validator) if declares else Draft202012Validator
    try:
        draft.check_schema(schema, format_checker=PATTERN_SYNTAX)
    except SchemaError as error:
        cause = f" ({error.cause})" if error.cause else ""
        return fault("The schema is not a valid JSON Schema.", f"{_place(error) or '/'}: {_message(error)}{cause}")
    # The default registry would fetch a $ref.
    validator: Validator = draft(schema, registry=Registry())
    return validator


def _validate(validator: Validator, instance: Any) -> RunResult:
    try:
        errors = [best_match([each]) or each for each in islice(validator.iter_errors(instance), _MOST_ERRORS)]
    except Unresolvable as error:
        return fault("A $ref leads nowhere in the schema, and none is ever fetched.", f"$ref {quoted(error.ref)}")
    return _finding(
        [
            {
                "path": _place(error),
                "keyword": str(error.validator or "false"),
                "schema_path": pointer(*error.absolute_schema_path),
                "message": _message(error),
            }
            for error in errors
        ]
    )


def _finding(errors: list[dict[str, str]]) -> RunResult:
    return RunResult("refuted" if errors else "verified", evidence={"valid": not errors, "errors": errors})


def _place(error: ValidationError | SchemaError) -> str:
    return pointer(*error.absolute_path)


def _message(error: ValidationError | SchemaError) -> str:
    """It may quote a whole document, and the complaint is at one end or the other."""
    text = error.message
    return text if len(text) <= 2 * _MESSAGE_ENDS else f"{text[:_MESSAGE_ENDS]} ... {text[-_MESSAGE_ENDS:]}"

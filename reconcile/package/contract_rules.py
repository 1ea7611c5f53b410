"""The rules that a Contract's parts must keep among themselves."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct

from ..model.findings import pointer, quoted, suggestion
from .contract_document import RESULT_KINDS, ContractFile, Fixture, Stage

# Takes a JSON pointer, a code and a message.
Report = Callable[[str, str, str], None]


class _PlainSchema(Struct, forbid_unknown_fields=True):
    """Schemas that are plainly valid. Most are, and checking the others means importing jsonschema, which is slow."""

    type: Literal["object", "array", "string", "number", "integer", "boolean", "null"] = "object"
    title: str = ""
    description: str = ""
    properties: "dict[str, _PlainSchema]" = {}
    additionalProperties: bool = True


def check_contract(contract: ContractFile, report: Report, note: Report) -> None:
    """`report` takes the errors, and `note` the notes."""
    roles = [artifact.role for artifact in contract.submission_requirements.required_artifacts]
    _check_unique([slot.key for slot in contract.reference_inputs], "/reference_inputs/{}/key", report)
    _check_unique([stage.key for stage in contract.stages], "/stages/{}/key", report)
    _check_unique(roles, "/submission_requirements/required_artifacts/{}/role", report)
    _check_unique([fixture.key for fixture in contract.conformance_fixtures], "/conformance_fixtures/{}/key", report)
    if contract.result_kind == "score" and contract.score is None:
        report("/score", "rule_violation", "A Contract whose result_kind is score needs a score object. Add one.")
    unknown_kinds = unknown_result_kinds(contract)
    for path, kind in unknown_kinds.items():
        if contract.score is not None or kind.lower().startswith("scor"):
            message = f"{quoted(kind)} is not a known result_kind, and may be meant as a score. Write score or verdict."
            report(path, "schema_violation", message)
        else:
            message = f"{quoted(kind)} is taken as a verdict, with no score. The word verdict is only tfp-cas's guess."
            note(path, "result_kind", message)
    is_scored = "score" in (contract.result_kind, *(stage.result_kind for stage in contract.stages))
    if contract.score is not None and not is_scored and not unknown_kinds:
        report(
            "/score", "rule_violation", "Only a scored Contract has a score. Set result_kind to score, or remove it."
        )
    for number, stage in enumerate(contract.stages):
        _check_stage(contract, stage, pointer("stages", number), report)
    stages = {stage.key: stage for stage in contract.stages}
    for number, fixture in enumerate(contract.conformance_fixtures):
        _check_fixture(contract, fixture, stages, pointer("conformance_fixtures", number), report)


def unknown_result_kinds(contract: ContractFile) -> dict[str, str]:
    """Each `result_kind` that is neither verdict nor score, by its JSON pointer."""
    kinds = {f"/stages/{number}/result_kind": stage.result_kind for number, stage in enumerate(contract.stages)}
    kinds = {"/result_kind": contract.result_kind, **kinds}
    return {path: kind for path, kind in kinds.items() if kind and kind not in RESULT_KINDS}


def selected_keys(contract: ContractFile, stage: Stage) -> list[str]:
    keys = stage.reference_keys
    return sorted({slot.key for slot in contract.reference_inputs} if keys is None else set(keys))


def _check_unique(names: Sequence[str], path: str, report: Report) -> None:
    seen = set()
    for number, name in enumerate(names):
        if name in seen:
            report(path.format(number), "rule_violation", f"{quoted(name)} is used twice. Give each its own name.")
        seen.add(name)


def _check_stage(contract: ContractFile, stage: Stage, path: str, report: Report) -> None:
    for field, kind in (("implementation", "sandbox"), ("limits", "sandbox"), ("review_protocol_id", "review")):
        if getattr(stage, field) is not None and stage.kind != kind:
            report(f"{path}/{field}", "rule_violation", f"Only a {kind} stage has this. Remove it, or change the kind.")
    if stage.kind == "sandbox" and stage.implementation is None:
        message = "A sandbox stage needs an implementation: a builtin, ./checker.py, or an image by digest. Add one."
        report(f"{path}/implementation", "rule_violation", message)
    slots = {slot.key: slot for slot in contract.reference_inputs}
    if stage.reference_keys is None and any(slot.sealed for slot in slots.values()):
        message = (
            "Once a slot is sealed, every stage must say which slots it sees. Add reference_keys, even if empty. "
            "That name is tfp-cas's guess: the hosted service may call the field something else."
        )
        report(f"{path}/reference_keys", "rule_violation", message)
    for number, key in enumerate(stage.reference_keys or ()):
        if key not in slots:
            message = f"The Contract has no slot {key!r}. {suggestion(key, slots)}"
            report(f"{path}/reference_keys/{number}", "rule_violation", message)
        elif slots[key].sealed and stage.kind != "sandbox":
            message = f"Slot {key!r} is sealed, so only a sandbox stage may see it. Remove it from this stage."
            report(f"{path}/reference_keys/{number}", "rule_violation", message)
    if stage.evidence_schema is not None:
        for place, message in _schema_faults(stage.evidence_schema):
            report(f"{path}/evidence_schema{place}", "schema_violation", message)


def _schema_faults(schema: dict[str, Any]) -> list[tuple[str, str]]:
    try:
        msgspec.convert(schema, _PlainSchema)
    except msgspec.ValidationError:
        from .violations import schema_faults

        return schema_faults(schema)
    return []


def _check_fixture(
    contract: ContractFile, fixture: Fixture, stages: dict[str, Stage], path: str, report: Report
) -> None:
    stage = stages.get(fixture.stage_key)
    if stage is None:
        message = f"The Contract has no stage {fixture.stage_key!r}. {suggestion(fixture.stage_key, stages)}"
        report(f"{path}/stage_key", "rule_violation", message)
        return
    if stage.kind != "sandbox":
        report(f"{path}/stage_key", "rule_violation", "Only a sandbox stage runs fixtures. Name one, or remove this.")
    if fixture.expected_score is not None and (stage.result_kind or contract.result_kind) != "score":
        report(f"{path}/expected_score", "rule_violation", "The stage gives a verdict, not a score. Remove this.")
    selected, bound = selected_keys(contract, stage), fixture.inputs.reference
    for key in bound:
        if key not in selected:
            message = f"Stage {stage.key!r} does not select a slot {quoted(key)}. {suggestion(key, selected)}"
            report(f"{path}/inputs/reference{pointer(key)}", "binding_error", message)
    for slot in contract.reference_inputs:
        if slot.required and slot.key in selected and slot.key not in bound:
            message = f"Stage {stage.key!r} requires the slot {slot.key!r}. Bind a file to it in this fixture."
            report(f"{path}/inputs/reference", "binding_error", message)
    roles = [artifact.role for artifact in contract.submission_requirements.required_artifacts]
    given = [artifact.role for artifact in fixture.inputs.artifacts]
    _check_unique(given, f"{path}/inputs/artifacts/{{}}/role", report)
    for number, role in enumerate(given):
        if role not in roles:
            message = f"The Contract asks for no role {role!r}. {suggestion(role, roles)}"
            report(f"{path}/inputs/artifacts/{number}/role", "rule_violation", message)

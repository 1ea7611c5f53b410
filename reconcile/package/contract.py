"""Compile `verifier-contract.json` to its canonical document and its Implementations."""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct

from ...cas.blob import blob_of
from ..model.canonical import canonical_json
from ..model.findings import pointer, quoted, suggestion
from .contract_document import LOCAL_PROTOCOL, ContractFile
from .contract_rules import check_contract, selected_keys
from .fixtures import read_fixtures
from .implementations import implementation_of, resolve_checker
from .mechanism import Mechanism, pin
from .reader import Reader

CONTRACT_FILE = "verifier-contract.json"


class CompiledContract(Struct):
    """`mechanism` is None if the Contract has faults. `terms` may be readable even so, to check bindings against."""

    terms: ContractFile | None
    mechanism: Mechanism | None = None
    implementations: list[Mechanism] = []
    protocol: Mechanism | None = None


def compile_contract(reader: Reader, folder: str, protocol: Mechanism | None, has_protocol: bool) -> CompiledContract:
    file, errors_before = folder + CONTRACT_FILE, len(reader.errors)
    document = reader.json_object(file)
    terms = reader.convert(file, document, ContractFile)
    if terms is None:
        return CompiledContract(None)
    check_contract(terms, partial(reader.error, file))
    fixtures = read_fixtures(reader, folder, file, terms)
    checkers, pins, names_local_protocol = [], [], False
    for number, stage in enumerate(terms.stages):
        path = pointer("stages", number)
        if stage.kind == "sandbox" and stage.implementation is not None:
            checkers.append(resolve_checker(reader, folder, file, path, terms, stage))
        if stage.review_protocol_id == LOCAL_PROTOCOL:
            names_local_protocol = True
            stage.review_protocol_id = protocol.id if protocol else None
            if not has_protocol:
                message = "There is no review-protocol.json beside the Contract or at the Campaign's root. Add one."
                reader.error(file, f"{path}/review_protocol_id", "not_found", message)
        elif stage.review_protocol_id:
            pins.append(pin(reader, stage.review_protocol_id, file, f"{path}/review_protocol_id"))
        stage.reference_keys = selected_keys(terms, stage)
        stage.result_kind = stage.result_kind or terms.result_kind
    canonical = _with_unknown_fields(terms, document, "", partial(reader.note, file))
    if len(reader.errors) > errors_before or (names_local_protocol and protocol is None):
        return CompiledContract(terms)
    for entry in canonical["stages"]:
        del entry["implementation"], entry["limits"]
    blob, protocol = blob_of(canonical_json(canonical)), protocol if names_local_protocol else None
    plan = {
        "file": file,
        "title": terms.title,
        "stages": [f"{stage.key}:{stage.kind}" for stage in terms.stages],
        "content_hash": blob.address,
        "local_review_protocol": protocol.document.address if protocol else None,
        "fixture_files": sorted(fixture.location for fixture in fixtures.values()),
    }
    uses = sorted({stage.review_protocol_id for stage in terms.stages if stage.review_protocol_id})
    mechanism = Mechanism("verifier_contract", blob, file, terms.title, plan, fixtures, uses, pins)
    return CompiledContract(
        terms, mechanism, [implementation_of(each, mechanism) for each in checkers if each], protocol
    )


def _with_unknown_fields(known: Any, authored: Any, path: str, note: Callable[[str, str, str], None]) -> Any:
    """`known` as plain JSON with its defaults filled in, plus the fields that only `authored` has."""
    authored = {} if authored is None else authored
    if isinstance(known, Struct):
        fields = msgspec.structs.asdict(known)
        unknown = {name: value for name, value in authored.items() if name not in fields}
        for name in unknown:
            message = f"The field {quoted(name)} is unknown, but kept and hashed. {suggestion(name, fields)}"
            note(path + pointer(name), "unknown_field", message)
        return unknown | _with_unknown_fields(fields, authored, path, note)
    if isinstance(known, dict):
        return {
            name: _with_unknown_fields(value, authored.get(name), path + pointer(name), note)
            if isinstance(value, Struct | dict | list)
            else value
            for name, value in known.items()
        }
    if isinstance(known, list) and known and isinstance(known[0], Struct):
        return [_with_unknown_fields(item, authored[n], f"{path}/{n}", note) for n, item in enumerate(known)]
    return known

"""Compile `verifier-contract.json` to its canonical document and its Implementations."""

from functools import partial
from typing import Any

from msgspec import Struct

from ...cas.blob import Blob, blob_of
from ..model.canonical import canonical_json
from ..model.findings import pointer
from .contract_document import LOCAL_PROTOCOL, ContractFile
from .contract_rules import check_contract, selected_keys
from .fixtures import read_fixtures
from .implementations import StageChecker, implementation_of, read_checker
from .mechanism import Mechanism, Pin, pin
from .reader import Reader
from .unknown_fields import with_unknown_fields

CONTRACT_FILE = "verifier-contract.json"


class CheckedContract(Struct):
    """A Contract with no errors, whose stages still say `./review-protocol.json` in place of a protocol's id."""

    file: str
    terms: ContractFile
    document: dict[str, Any]
    fixtures: dict[str, Blob]
    checkers: list[StageChecker]
    pins: list[Pin]


class CompiledContract(Struct):
    """`mechanism` is None if the Contract has errors. `terms` may be readable even so, to check bindings against."""

    terms: ContractFile | None
    mechanism: Mechanism | None = None
    implementations: list[Mechanism] = []
    # The protocol that `./review-protocol.json` stands for, if a stage says that.
    protocol: Mechanism | None = None
    checked: CheckedContract | None = None


def compile_contract(reader: Reader, folder: str, protocol: Mechanism | None, has_protocol: bool) -> CompiledContract:
    """`protocol` is None both where there is none and where it has errors. `has_protocol` tells the two apart."""
    file, errors_before = folder + CONTRACT_FILE, len(reader.errors)
    authored = reader.json_object(file)
    terms = reader.convert(file, authored, ContractFile)
    if terms is None:
        return CompiledContract(None)
    check_contract(terms, partial(reader.error, file), partial(reader.note, file))
    fixtures = read_fixtures(reader, folder, file, terms)
    checkers, pins = [], []
    for number, stage in enumerate(terms.stages):
        path = pointer("stages", number)
        if stage.kind == "sandbox" and stage.implementation is not None:
            checkers.append(read_checker(reader, folder, file, path, terms, stage))
        if stage.review_protocol_id == LOCAL_PROTOCOL:
            if not has_protocol:
                message = "There is no review-protocol.json beside the Contract or at the Campaign's root. Add one."
                reader.error(file, f"{path}/review_protocol_id", "not_found", message)
        elif stage.review_protocol_id:
            pins.append(pin(reader, stage.review_protocol_id, file, f"{path}/review_protocol_id"))
        stage.reference_keys = selected_keys(terms, stage)
        stage.result_kind = stage.result_kind or terms.result_kind
    document = with_unknown_fields(reader, file, terms, authored)
    if len(reader.errors) > errors_before:
        return CompiledContract(terms)
    for entry in document["stages"]:
        del entry["implementation"], entry["limits"]
    return with_protocol(CheckedContract(file, terms, document, fixtures, list(filter(None, checkers)), pins), protocol)


def with_protocol(contract: CheckedContract, protocol: Mechanism | None) -> CompiledContract:
    """The Contract with this protocol's id wherever a stage says `./review-protocol.json`."""
    terms, stages = contract.terms, contract.document["stages"]
    if all(stage.review_protocol_id != LOCAL_PROTOCOL for stage in terms.stages):
        protocol = None
    elif protocol is None:
        return CompiledContract(terms)
    else:
        local = {"review_protocol_id": protocol.id}
        stages = [each | local if each["review_protocol_id"] == LOCAL_PROTOCOL else each for each in stages]
    blob = blob_of(canonical_json(contract.document | {"stages": stages}))
    plan = {
        "file": contract.file,
        "title": terms.title,
        "stages": [f"{stage.key}:{stage.kind}" for stage in terms.stages],
        "content_hash": blob.address,
        "local_review_protocol": protocol.document.address if protocol else None,
        "fixture_files": sorted(fixture.location for fixture in contract.fixtures.values()),
    }
    uses = sorted({each["review_protocol_id"] for each in stages if each["review_protocol_id"]})
    mechanism = Mechanism(
        "verifier_contract", blob, contract.file, terms.title, plan, contract.fixtures, uses, contract.pins
    )
    implementations = [implementation_of(each, mechanism) for each in contract.checkers]
    return CompiledContract(terms, mechanism, implementations, protocol, contract)

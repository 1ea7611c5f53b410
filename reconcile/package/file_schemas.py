"""JSON Schemas for the files that authors write."""

import json
from typing import Any

import msgspec

from .contract_document import ContractFile, ProtocolFile
from .documents import CampaignFile, LinkFile, ProblemFile

FILE_TYPES = {
    "problem": ProblemFile,
    "campaign": CampaignFile,
    "verifier-contract": ContractFile,
    "review-protocol": ProtocolFile,
    "link": LinkFile,
}


def schema_of(document_type: Any) -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(document_type)}


def file_schema(name: str) -> dict[str, Any]:
    schema = schema_of(FILE_TYPES[name])
    schema["$defs"][FILE_TYPES[name].__name__]["properties"]["$schema"] = {"type": "string"}
    # The Struct itself takes unknown fields, since Contracts that are already stored may have them.
    if slot := schema["$defs"].get("Slot"):
        slot["additionalProperties"] = False
    return schema


def pretty_json(document: Any) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"

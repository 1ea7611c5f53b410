"""Stored records, as the JSON files that an author would write."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import msgspec
from msgspec import NODEFAULT, Struct

from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ..model.records import CampaignState, ProblemState
from ..model.task import Binding, Task
from ..package.contract_document import LOCAL_PROTOCOL, LOCAL_SKILLS, ContractFile, Limits, ProtocolFile
from ..package.documents import LinkFile
from ..package.limits import DOCUMENT_MAX_BYTES, mebibytes


def campaign_json(slug: str, state: CampaignState) -> bytes:
    # An omitted description would leave another store's as it was.
    fields = {"slug": slug, "title": state.title, "summary": state.summary, "description_md": state.description_md}
    return _encode(fields, f"The Campaign {slug}")


def problem_json(ref: Ref[ProblemState], task: Task, extra: Mapping[str, Any]) -> bytes:
    """`extra` holds what the files around it do not already say: its Campaign and its pins."""
    state = ref.value
    fields = {
        "slug": ref.name,
        "title": state.title,
        "summary": state.summary,
        "structure": state.structure,
        "priority_weight": state.priority_weight,
        **extra,
        "benchmark": task.benchmark,
        "sealing": task.sealing,
        "revision_note": state.revision.note,
    }
    return _encode({name: value for name, value in fields.items() if value not in (None, [])}, ref.name)


def link_json(binding: Binding) -> bytes:
    link = LinkFile(binding.url or "", binding.content_hash, binding.size_bytes, binding.media_type, binding.filename)
    return _encode(_as_authored(link, msgspec.to_builtins(link)), binding.key)


def protocol_json(canonical: bytes, skill_folders: Mapping[str, str]) -> bytes:
    document = msgspec.json.decode(canonical)
    for entry in (entry for node in document["nodes"] for entry in node.get("skills", ())):
        if folder := skill_folders.get(entry["skill_version_id"]):
            entry["skill_version_id"] = LOCAL_SKILLS + folder
    # A protocol's defaults are never filled in, so one that it spells out is part of its hash.
    return _encode(dict.fromkeys(ProtocolFile.__struct_fields__) | document, document["title"])


def contract_json(canonical: bytes, local_protocol: str | None, checkers: Mapping[str, tuple[str, Limits]]) -> bytes:
    """`checkers` gives each sandbox stage's implementation and limits, which the canonical document lacks."""
    document = msgspec.json.decode(canonical)
    slots = document["reference_inputs"]
    every_key = None if any(slot["sealed"] for slot in slots) else sorted(slot["key"] for slot in slots)
    for stage in document["stages"]:
        if local_protocol and stage["review_protocol_id"] == local_protocol:
            stage["review_protocol_id"] = LOCAL_PROTOCOL
        if stage["reference_keys"] == every_key:
            stage["reference_keys"] = None
        if stage["result_kind"] == document["result_kind"]:
            stage["result_kind"] = None
        if stage["key"] in checkers:
            stage["implementation"], limits = checkers[stage["key"]]
            stage["limits"] = None if limits == Limits() else msgspec.to_builtins(limits)
    return _encode(_as_authored(msgspec.convert(document, ContractFile), document), document["title"])


# msgspec evaluates the annotations again on every call.
_fields_of = cache(msgspec.structs.fields)


def _as_authored(typed: Any, plain: Any) -> Any:
    """`plain` in the field order of `typed`, without defaults, and with its unknown fields last."""
    if isinstance(typed, Struct):
        known = {
            field.name: _as_authored(getattr(typed, field.name), plain[field.name])
            for field in _fields_of(type(typed))
            if field.name in plain
            if plain[field.name] != (field.default if field.default_factory is NODEFAULT else _made_default(field))
        }
        return known | {name: value for name, value in plain.items() if name not in typed.__struct_fields__}
    if isinstance(typed, dict):
        return {name: _as_authored(typed[name], value) for name, value in plain.items()}
    if isinstance(typed, list):
        return list(map(_as_authored, typed, plain))
    return plain


def _made_default(field: msgspec.structs.FieldInfo) -> Any:
    return msgspec.to_builtins(field.default_factory())


def _encode(document: Any, name: str) -> bytes:
    compact = msgspec.json.encode(document)
    if len(compact) > DOCUMENT_MAX_BYTES:
        limit = mebibytes(DOCUMENT_MAX_BYTES)
        raise TfpCasError(
            "conflict", f"{name[:200]} would not fit a JSON file of {limit}. Publish a smaller one first."
        )
    indented = msgspec.json.format(compact, indent=2) + b"\n"
    return indented if len(indented) <= DOCUMENT_MAX_BYTES else compact

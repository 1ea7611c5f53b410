"""Whether a template's records may hold sealed data. If they may, no reject or message quotes them.

A record that fails cannot say what it would have sealed, so this is decided once, from the template.
"""

from typing import Any

import msgspec

from ..package.bindings import Slots
from ..package.contract import CONTRACT_FILE
from ..package.contract_document import ContractFile
from ..package.root import Root
from ..package.strict_json import BadJson, parse_json
from ..state.session import Session
from .template_files import PROBLEM_FILE, TEMPLATE, TemplateFiles

_FROM_THE_RECORD = "{{ }}"
_REFERENCE = f"{TEMPLATE}reference/"


def may_seal(session: Session, root: Root, files: TemplateFiles) -> bool:
    """False only if every Contract that could be in force has been parsed, and has no sealed slot."""
    if not _is_open(root.mechanisms.slots) or TEMPLATE + CONTRACT_FILE in files.rendered:
        return True
    if (own := files.copied.get(TEMPLATE + CONTRACT_FILE)) and not _is_open(_slots_in(own.data)):
        return True
    if any(each.uses_salt for each in files.rendered.values()):
        return True
    document = _problem_document(files)
    if document is None or _FROM_THE_RECORD in document:
        # Records choose its keys, and so might pin any Contract. Only a reference file can then be sealed.
        return any(path.startswith(_REFERENCE) for path in (*files.rendered, *files.copied))
    pin = document.get("verifier_contract")
    return document.get("sealing") is not None or (pin is not None and not _is_open(_pinned_slots(session, str(pin))))


def slots_in_force(session: Session | None, root: Root, files: TemplateFiles) -> Slots | None:
    """Those of the Problems' Contract. None if that depends on the record, or is pinned and cannot be looked up."""
    if pin := (_problem_document(files) or {}).get("verifier_contract"):
        return _pinned_slots(session, str(pin)) if session else None
    if rendered := files.rendered.get(TEMPLATE + CONTRACT_FILE):
        return _slots_in(rendered.outline(f'"{_FROM_THE_RECORD}"'))
    own = files.copied.get(TEMPLATE + CONTRACT_FILE)
    return _slots_in(own.data) if own else root.mechanisms.slots


def sealed_paths(files: TemplateFiles, slots: Slots | None) -> list[str]:
    """The rendered files that are known to be sealed: those of sealed slots, and any reference file with a salt."""
    keys = slots.sealed_keys if slots else set()
    return [
        path
        for path, each in files.rendered.items()
        if path.startswith(_REFERENCE) and (each.uses_salt or path.removeprefix(_REFERENCE).partition(".")[0] in keys)
    ]


def possibly_sealed_paths(files: TemplateFiles, slots: Slots | None) -> list[str]:
    """Where the slots are unknown, a Problem that has a `sealing` block may seal any of its reference files."""
    document = _problem_document(files)
    if slots is None and (document is None or document.get("sealing") is not None):
        return [path for path in files.rendered if path.startswith(_REFERENCE)]
    return sealed_paths(files, slots)


def _problem_document(files: TemplateFiles) -> dict[str, Any] | None:
    if rendered := files.rendered.get(PROBLEM_FILE):
        return _object_in(rendered.outline(f'"{_FROM_THE_RECORD}"'))
    return _object_in(files.copied[PROBLEM_FILE].data)


def _is_open(slots: Slots | None) -> bool:
    return slots is not None and not slots.sealed_keys


def _object_in(data: bytes | None) -> dict[str, Any] | None:
    try:
        document = parse_json(data or b"")
    except BadJson:
        return None
    return document if isinstance(document, dict) else None


def _slots_in(data: bytes | None) -> Slots | None:
    try:
        return Slots(msgspec.convert(_object_in(data), ContractFile))
    except msgspec.ValidationError:
        return None


def _pinned_slots(session: Session, contract_id: str) -> Slots | None:
    alias = session.tables.aliases.value(contract_id)
    stored = session.tables.mechanisms.value((alias and alias.target) or contract_id)
    return _slots_in(session.store.objects.read(stored.content_hash)) if stored else None

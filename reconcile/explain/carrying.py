"""Carry compiled Problems over an edit at the Campaign's root, without reading their folders again."""

from collections.abc import Mapping

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from ..package.problem import Outcome
from ..package.root import Root
from ..task import decode_task, encode_task, fingerprint_of

_encode = msgspec.json.Encoder().encode
# The other fields stay as they were encoded, and so stay canonical.
_decode_fields = msgspec.json.Decoder(dict[str, Raw]).decode


def carried_over(outcomes: Mapping[str, Outcome], old: Root, new: Root) -> dict[str, Outcome]:
    """Those for which the edit changes only the ids that they inherit. The others must be compiled again."""
    if not (demands := _demands(new)) or demands != _demands(old):
        return {}
    shared, carried = new.mechanisms, {}
    planned = {
        "review_protocol": shared.protocol_hash,
        "skills": shared.skill_hashes,
        "verifier_contract": shared.contract_hash,
        "verifier_implementations": shared.implementation_hashes,
    }
    for folder, outcome in outcomes.items():
        if (problem := outcome.problem) and not (problem.mechanisms or problem.pins):
            task = decode_task(problem.task)
            task.skills, task.verifier_contract = shared.skill_ids, shared.contract_id
            encoded, plan = encode_task(task), _encode(_decode_fields(problem.plan) | planned)
            problem = replace(problem, task=encoded, fingerprint=fingerprint_of(encoded), plan=plan)
            carried[folder] = replace(outcome, problem=problem)
    return carried


def _demands(root: Root) -> object:
    """All that a Problem's own files are checked against. None for a root that is not sound."""
    slots = root.mechanisms.slots
    if root.errors or root.campaign is None or slots is None:
        return None
    return root.campaign.slug, [(slot, slots.link_warning(key)) for key, slot in slots.by_key.items()]

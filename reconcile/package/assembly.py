"""Put a checked Problem's parts together as its task, its fingerprint and its entry in the plan."""

import msgspec

from ...cas.blob import Blob
from ..model.canonical import embedded, embedded_number
from ..model.task import Task, encode_task, fingerprint_of
from .bindings import Bound
from .compiled import CompiledProblem
from .documents import ProblemFile
from .inheritance import Mechanisms
from .mechanism import Mechanism, pin
from .plan import PlannedBinding, PlannedProblem
from .reader import Reader

_encode = msgspec.json.Encoder().encode


def assemble(
    reader: Reader,
    folder: str,
    document: ProblemFile,
    statement: tuple[str, Blob],
    bound: dict[str, Bound],
    in_force: Mechanisms,
    own: list[Mechanism],
) -> CompiledProblem:
    """`bound` is by slot key. `in_force` is all the mechanisms that it uses, and `own` those from its own folder."""
    text, statement_blob = statement
    sources = reader.files.copy()
    if sources[statement_blob.location] is statement_blob:
        del sources[statement_blob.location]
    bindings, planned, references, sealed, links = [], [], [], {}, []
    for key, (file, binding) in bound.items():
        assert binding is not None
        bindings.append(binding)
        planned.append(
            PlannedBinding(
                binding.content_hash, file, binding.filename, key, binding.media_type, binding.size_bytes, binding.url
            )
        )
        if binding.url:
            links.append(binding.content_hash)
        # Until a pinned Contract has been looked up, any of a sealed Problem's files may be the sealed one.
        elif document.sealing and (
            document.verifier_contract or (in_force.slots and key in in_force.slots.sealed_keys)
        ):
            sealed[key] = sources.pop(file)
        else:
            references.append(sources.pop(file))

    pins, skills, pinned_skills = [], in_force.skill_ids, document.skills
    if pinned_skills:
        pins = [pin(reader, each, f"{folder}problem.json", f"/skills/{n}") for n, each in enumerate(pinned_skills)]
        skills, pinned_skills = sorted({*skills, *pinned_skills}), sorted(set(pinned_skills))
    if document.verifier_contract:
        pins.append(pin(reader, document.verifier_contract, f"{folder}problem.json", "/verifier_contract"))

    contract_id = document.verifier_contract or in_force.contract_id
    task = encode_task(
        Task(document.benchmark, bindings, document.sealing, skills, statement_blob.address, contract_id)
    )
    # With more keywords than these, CPython builds a dict for each call, which is slow.
    entry = PlannedProblem(
        embedded(document.benchmark),
        document.campaign,
        folder[:-1] or ".",
        embedded_number(document.priority_weight),
        pinned_skills,
        document.verifier_contract,
        reference_inputs=planned,
        review_protocol=in_force.protocol_hash,
        revision_note=document.revision_note,
        sealing=embedded(document.sealing),
        skills=in_force.skill_hashes,
        slug=document.slug,
        statement_md=text,
        structure=document.structure,
        summary=document.summary,
        title=document.title,
        verifier_contract=in_force.contract_hash,
        verifier_implementations=in_force.implementation_hashes,
    )
    return CompiledProblem(
        folder,
        document.slug,
        document.structure,
        document.title,
        document.summary,
        document.priority_weight,
        document.campaign,
        document.revision_note,
        task=task,
        fingerprint=fingerprint_of(task),
        plan=_encode(entry),
        statement=statement_blob,
        references=references,
        sealed=sealed,
        links=links,
        sources=list(sources.values()),
        mechanisms=own,
        pins=pins,
    )

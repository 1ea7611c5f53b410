"""Compile one Problem package. This runs once for each Problem of a Campaign, so it is the hot path."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import msgspec
from msgspec import Struct

from ...cas.blob import Blob
from ..canonical import embedded, embedded_number
from ..findings import Finding
from ..task import Structure, Task, encode_task, fingerprint_of
from .bindings import Bound, read_bindings
from .contract import CONTRACT_FILE
from .documents import ProblemFile
from .file_tree import FOLDER, FileTree
from .inheritance import MECHANISM_NAMES, Mechanisms, compile_mechanisms
from .limits import ARCHIVE_MAX_BYTES, ARCHIVE_MAX_FILES, mebibytes
from .mechanism import Mechanism, Pin, pin
from .plan import PlannedBinding, PlannedProblem
from .problem_document import has_required, read_document
from .reader import Reader
from .root import Root
from .statement import read_statement
from .strays import note_strays

_PLAIN_NAMES = frozenset(("problem.json", "statement.md", "reference"))
_IN_STEP = 32
_encode = msgspec.json.Encoder().encode


class CompiledProblem(Struct, array_like=True, gc=False):
    # With a final slash, or "" for a lone Problem.
    folder: str
    slug: str
    structure: Structure
    title: str
    summary: str
    priority_weight: float
    campaign: str | None
    revision_note: str | None
    # The encoded Task and the encoded entry of the plan. A noop never needs either decoded.
    task: bytes
    fingerprint: str
    plan: bytes
    statement: Blob
    # Stored reference files: those that anyone may read, and by key those that are sealed.
    references: list[Blob]
    sealed: dict[str, Blob]
    # The hashes that its links state.
    links: list[str]
    # The other files that were read: with the above, enough to compile it again.
    sources: list[Blob]
    # Those that it authors itself.
    mechanisms: list[Mechanism]
    pins: list[Pin]

    @property
    def file(self) -> str:
        return f"{self.folder}problem.json"

    @property
    def pins_contract(self) -> bool:
        return any(each.path == "/verifier_contract" for each in self.pins)

    @property
    def files(self) -> dict[str, Blob]:
        # The statement as saved, if it differs from the normalised one, is among the sources and comes later.
        return {
            blob.location: blob for blob in (self.statement, *self.references, *self.sealed.values(), *self.sources)
        }


class Outcome(Struct, array_like=True, gc=False):
    """What compiling one folder gave. `problem` is None if it has errors, or is empty."""

    folder: str
    slug: str | None
    problem: CompiledProblem | None
    errors: list[Finding]
    notes: list[Finding]


def compile_problem(tree: FileTree, root: Root, folder: str) -> Outcome:
    return next(filter(None, _steps(tree, root, folder)))


def compile_problems(tree: FileTree, root: Root, folders: Sequence[str]) -> list[Outcome]:
    """A few folders take each step together. Its code then stays in the processor's caches, which saves a quarter."""
    outcomes: dict[str, Outcome] = {}
    for start in range(0, len(folders), _IN_STEP):
        for step in zip_longest(*(_steps(tree, root, folder) for folder in folders[start : start + _IN_STEP])):
            outcomes.update((outcome.folder, outcome) for outcome in filter(None, step))
    return [outcomes[folder] for folder in folders]


def _steps(tree: FileTree, root: Root, folder: str) -> Iterator[Outcome | None]:
    """Yields None between steps, and then the outcome."""
    reader = Reader(tree)
    listing = reader.list(folder)
    if not listing and (folder or reader.errors):
        yield Outcome(folder, None, None, reader.errors, reader.notes)
        return
    file, statement_file = f"{folder}problem.json", f"{folder}statement.md"
    document = read_document(reader, root, folder) if has_required(reader, folder, "problem.json") else None
    yield None
    statement = read_statement(reader, statement_file) if has_required(reader, folder, "statement.md") else None

    yield None
    in_force, own = root.mechanisms, []
    if not MECHANISM_NAMES.isdisjoint(listing):
        in_force = compile_mechanisms(reader, folder, root.mechanisms)
        own = in_force.own
    slots = in_force.slots
    if document is None:
        # It may pin a Contract, so an inherited one says nothing sure about its bindings.
        slots = slots if CONTRACT_FILE in listing else None
    elif document.verifier_contract:
        in_force, slots = in_force.without_contract, None

    has_references = reader.expect(f"{folder}reference", listing.get("reference"), FOLDER)
    bound = read_bindings(reader, folder, slots) if has_references else {}
    if slots:
        has_sealing = document.sealing is not None if document else not slots.sealed_keys.isdisjoint(bound)
        reader.errors += slots.faults(folder, bound, has_sealing)

    # Its own Skills may hold many bytes, so such a Problem finishes before the next reads any.
    if not own:
        yield None
    problem = None
    if document and statement and not reader.errors:
        for key in bound:
            if key not in statement[0]:
                reader.note(bound[key][0], "", "unmentioned_key", f"The statement never mentions {key!r}.")
        if not _PLAIN_NAMES.issuperset(listing):
            note_strays(reader, folder, reader.files, skip=_PLAIN_NAMES)
        problem = _build(reader, folder, document, statement, bound, in_force, own)
        if len(reader.files) > ARCHIVE_MAX_FILES or sum([b.size for b in reader.files.values()]) > ARCHIVE_MAX_BYTES:
            limits = f"{mebibytes(ARCHIVE_MAX_BYTES)} and {ARCHIVE_MAX_FILES:,} files"
            message = f"The Problem may not fit one hosted archive of {limits}. Bind large inputs by link."
            reader.note(file, "", "large_problem", message)
    reader.finish()
    yield Outcome(folder, document.slug if document else None, problem, reader.errors, reader.notes)


def _build(
    reader: Reader,
    folder: str,
    document: ProblemFile,
    statement: tuple[str, Blob],
    bound: dict[str, Bound],
    in_force: Mechanisms,
    own: list[Mechanism],
) -> CompiledProblem:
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
    entry = PlannedProblem(
        benchmark=embedded(document.benchmark),
        campaign_slug=document.campaign,
        dir=folder[:-1] or ".",
        priority_weight=embedded_number(document.priority_weight),
        published_skills=pinned_skills,
        published_verifier_contract=document.verifier_contract,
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
        folder=folder,
        slug=document.slug,
        structure=document.structure,
        title=document.title,
        summary=document.summary,
        priority_weight=document.priority_weight,
        campaign=document.campaign,
        revision_note=document.revision_note,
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

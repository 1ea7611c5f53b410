"""Compile one Problem package. This runs once for each Problem of a Campaign, so it is the hot path."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from ...cas.pages import in_pages
from .assembly import assemble
from .bindings import read_bindings
from .compiled import CompileResult
from .contract import CONTRACT_FILE
from .file_tree import FOLDER, USUAL_NAMES, FileTree
from .inheritance import MECHANISM_NAMES, compile_mechanisms
from .limits import ARCHIVE_MAX_BYTES, ARCHIVE_MAX_FILES, mebibytes
from .problem_document import has_required, read_document
from .reader import Reader
from .root import Root
from .statement import read_statement
from .unused_files import note_unused_files

_IN_STEP = 32
_STATEMENT_IN_STEP_BYTES = 256 << 10


def compile_problem(tree: FileTree, root: Root, folder: str) -> CompileResult:
    return next(filter(None, _steps(tree, root, folder, alone=True)))


def compile_problems(tree: FileTree, root: Root, folders: Sequence[str]) -> list[CompileResult]:
    return list(compile_each(tree, root, folders))


def compile_each(tree: FileTree, root: Root, folders: Sequence[str]) -> Iterator[CompileResult]:
    """A few folders take each step together. Its code then stays in the processor's caches, which saves a quarter."""
    with tree.reading_ahead(folders):
        for some in in_pages(folders, _IN_STEP):
            steps = zip_longest(*(_steps(tree, root, folder, alone=False) for folder in some))
            results = {result.folder: result for result in filter(None, chain.from_iterable(steps))}
            for folder in some:
                yield results.get(folder) or compile_problem(tree, root, folder)


def _steps(tree: FileTree, root: Root, folder: str, *, alone: bool) -> Iterator[CompileResult | None]:
    """Yields None between steps, and then the result. Unless `alone`, it gives up on a statement that is very long."""
    reader = Reader(tree)
    listing = reader.list(folder)
    if not listing and (folder or reader.errors):
        yield CompileResult(folder, None, None, reader.errors, reader.notes)
        return
    file, statement_file = f"{folder}problem.json", f"{folder}statement.md"
    document = read_document(reader, root, folder) if has_required(reader, folder, listing, "problem.json") else None
    yield None
    statement = (
        read_statement(reader, statement_file) if has_required(reader, folder, listing, "statement.md") else None
    )
    if not alone and (read := reader.files.get(statement_file)) and read.size > _STATEMENT_IN_STEP_BYTES:
        return

    yield None
    in_force, own = root.mechanisms, []
    if not MECHANISM_NAMES.isdisjoint(listing):
        pins_contract = bool(document and document.verifier_contract)
        in_force = compile_mechanisms(reader, folder, root.mechanisms, pins_contract=pins_contract)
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
        if document and document.benchmark:
            reader.errors += slots.benchmark_faults(folder, document.benchmark)

    # Its own Skills may hold many bytes, so such a Problem finishes before the next reads any.
    if not own:
        yield None
    problem = None
    if document and statement and not reader.errors:
        for key in bound:
            if key not in statement[0]:
                reader.note(bound[key][0], "", "unmentioned_key", f"The statement never mentions {key!r}.")
        if not USUAL_NAMES.issuperset(listing):
            note_unused_files(reader, folder, reader.files, skip=USUAL_NAMES)
        problem = assemble(reader, folder, document, statement, bound, in_force, own)
        if len(reader.files) > ARCHIVE_MAX_FILES or sum([b.size for b in reader.files.values()]) > ARCHIVE_MAX_BYTES:
            limits = f"{mebibytes(ARCHIVE_MAX_BYTES)} and {ARCHIVE_MAX_FILES:,} files"
            message = f"The Problem may not fit one hosted archive of {limits}. Bind large inputs by link."
            reader.note(file, "", "large_problem", message)
    reader.finish()
    may_seal = document is None or bool(document.sealing or (has_references and (not slots or slots.sealed_keys)))
    yield CompileResult(folder, document.slug if document else None, problem, reader.errors, reader.notes, may_seal)

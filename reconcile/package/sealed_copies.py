"""A sealed file's content must appear nowhere else in its package."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

import msgspec

from ...cas.blob import Blob, blob_of
from ..model.findings import Finding
from ..model.sealed_sizes import SEALED_MIN_BYTES
from .compiled import CompiledProblem
from .file_tree import FILE, FOLDER, FileTree, TooLarge
from .mechanism import Mechanism
from .reader import Reader
from .text_search import SHORTEST_SOUGHT, Content, Sought, TextSearch

_COPY = "This is a copy of {}, which is sealed, and would give it away. Remove it, or use a made-up stand-in."
_AMONG_TEXT = (
    "This holds the whole of {}, which is sealed, and would give it away. Take that text out, or use a made-up "
    "stand-in. If it is meant to be here, as one choice among several, add a line of 32 random hex digits to the "
    "sealed file."
)


def sealed_copies(
    tree: FileTree,
    sealing: Iterable[CompiledProblem],
    problems: Sequence[CompiledProblem],
    mechanisms: Iterable[Mechanism],
    unused_files: Iterable[str],
    root_files: Iterable[Blob],
) -> list[Finding]:
    """An error for each place that would give away what one of the `sealing` Problems seals.

    An exact copy counts anywhere. One with other line ends or white space counts in any file that is published.
    One among other text counts in the files of the Problem that seals it, and in those of the Campaign's root.
    """
    sealing = list(sealing)
    sealed = {blob.address: blob for problem in sealing for blob in problem.sealed.values()}
    if not sealed:
        return []
    mechanisms = list(mechanisms)
    public = [*root_files, *(blob for each in mechanisms for blob in each.files.values())]
    public += (blob for problem in problems for blob in _public_files(problem))
    unused = _unused_blobs(tree, unused_files, max(blob.size for blob in sealed.values()))
    places = [(blob.location, blob.address) for blob in chain(public, unused)]
    places += ((each.source, each.document.address) for each in mechanisms)
    places += ((problem.statement.location, problem.statement.address) for problem in problems)
    places += ((f"{problem.folder}reference", address) for problem in problems for address in problem.links)
    found = {place: _COPY.format(sealed[address].location) for place, address in places if address in sealed}
    unreported = {blob.location: blob for blob in public if blob.location not in found}
    found |= _inexact_copies(tree, sealed.values(), sealing, unreported)
    return [Finding(place, "", "rule_violation", message) for place, message in sorted(found.items())]


def _public_files(problem: CompiledProblem) -> Iterable[Blob]:
    # The statement as saved, if it differs from the one that is published, is among the sources and comes later.
    return {blob.location: blob for blob in (problem.statement, *problem.references, *problem.sources)}.values()


def _inexact_copies(
    tree: FileTree, sealed: Iterable[Blob], sealing: Sequence[CompiledProblem], public: dict[str, Blob]
) -> dict[str, str]:
    """A message for each file that holds a copy."""
    search = TextSearch(tree.open)
    # Shorter content turns up in other files by chance.
    measured = (search.content(blob) for blob in sealed if blob.size >= SEALED_MIN_BYTES)
    contents = {each.blob.address: each for each in measured if each.length >= SHORTEST_SOUGHT}
    if not contents:
        return {}
    by_digest = {each.digest: each for each in contents.values()}
    shortest, longest = min(each.length for each in contents.values()), max(each.length for each in contents.values())
    at_root = Sought(contents.values())
    by_folder = {each.folder: each for each in sealing}
    found: dict[str, str] = {}
    for location, blob in public.items():
        # The plain form is never longer than the file, except that UTF-16 can grow by half.
        if blob.size * 1.5 < shortest:
            continue
        blob = search.loaded(blob)
        if copied := by_digest.get(search.content(blob, longest).digest):
            found[location] = _COPY.format(copied.blob.location)
            continue
        folder = location[: location.find("/", len("problems/")) + 1] if location.startswith("problems/") else ""
        if not folder or "" in by_folder:
            sought = at_root
        elif problem := by_folder.get(folder):
            sought = Sought(contents[each.address] for each in problem.sealed.values() if each.address in contents)
        else:
            continue
        if copied := _first_within(search, blob, sought):
            found[location] = _AMONG_TEXT.format(copied.blob.location)
    return found


def _first_within(search: TextSearch, blob: Blob, sought: Sought) -> Content | None:
    if copied := search.first_within(blob, sought):
        return copied
    # In a JSON document, such as a summary in problem.json, the line ends and quotes of a copy are escaped.
    if blob.location.endswith(".json") and blob.data and b"\\" in blob.data:
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            strings = _strings(msgspec.json.decode(b"".join(search.pieces(blob))))
            return search.first_within(blob_of("\0".join(strings).encode()), sought)
    return None


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def _unused_blobs(tree: FileTree, unused_files: Iterable[str], largest: int) -> Iterator[Blob]:
    reader = Reader(tree)
    for unused in unused_files:
        kind = reader.kind_of("", unused)
        for path, found in reader.walk(f"{unused}/") if kind is FOLDER else [(unused, kind)]:
            if found is FILE:
                with suppress(TooLarge, OSError):
                    yield tree.read(path, largest, whole=False)

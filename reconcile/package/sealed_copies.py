"""Sealed bytes must appear nowhere else in their package."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from ...cas.blob import Blob
from ..model.findings import Finding
from .compiled import CompiledProblem
from .file_tree import FILE, FOLDER, FileTree, TooLarge
from .mechanism import Mechanism
from .reader import Reader


def sealed_copies(
    tree: FileTree,
    sealing: Iterable[CompiledProblem],
    problems: Sequence[CompiledProblem],
    mechanisms: Iterable[Mechanism],
    strays: Iterable[str],
) -> list[Finding]:
    """An error for each place among `problems`, `mechanisms` and `strays` that holds what one of `sealing` seals."""
    sealed = {blob.address: blob for problem in sealing for blob in problem.sealed.values()}
    if not sealed:
        return []
    places = {(blob.address, blob.location or each.source) for each in mechanisms for blob in each.blobs}
    for problem in problems:
        places.update(
            (blob.address, blob.location) for blob in (problem.statement, *problem.references, *problem.sources)
        )
        places.update((address, f"{problem.folder}reference") for address in problem.links)
    largest = max(blob.size for blob in sealed.values())
    places.update((blob.address, blob.location) for blob in _stray_blobs(tree, strays, largest))
    message = "This would give away the bytes that {} seals. Remove it, or use a made-up stand-in."
    return [
        Finding(place, "", "rule_violation", message.format(sealed[address].location))
        for address, place in sorted(place for place in places if place[0] in sealed)
    ]


def _stray_blobs(tree: FileTree, strays: Iterable[str], largest: int) -> Iterator[Blob]:
    reader = Reader(tree)
    for stray in strays:
        kind = reader.kind_of("", stray)
        for path, found in reader.walk(f"{stray}/") if kind is FOLDER else [(stray, kind)]:
            if found is FILE:
                with suppress(TooLarge, OSError):
                    yield tree.read(path, largest, whole=False)

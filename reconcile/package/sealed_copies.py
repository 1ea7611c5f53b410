"""A sealed file's content must appear nowhere else in its package."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import IO

import msgspec
from blake3 import blake3

from ...cas.blob import Blob, hash_stream
from ...cas.large_objects import changed_while_read
from ..model.findings import Finding
from .compiled import CompiledProblem
from .file_tree import FILE, FOLDER, FileTree, TooLarge, problem_folder_of
from .mechanism import Mechanism
from .memo import Memo
from .reader import Reader
from .sealed_contents import SealedContents
from .text_search import TextSearch

_WORTH_KEEPING_FILES = 50
_COPY = "This is a copy of {}, which is sealed, and would give it away. Remove it, or use a made-up stand-in."
_AMONG_TEXT = (
    "This holds the whole of {}, which is sealed, and would give it away. Take that text out, or use a made-up "
    "stand-in. If it is meant to be here, as one choice among several, add a line of 32 random hex digits to the "
    "sealed file."
)
_WITHOUT_SALT = (
    "This holds the whole of {}, which is sealed, or all of it but the salt, and would give it away. Take that text "
    "out, or use a made-up stand-in. If it is meant to be public, start the sealed file with a heading line, such as "
    "`answer:`."
)


class SealedCopies:
    """Finds the places that would give away what one of the `sealing` Problems seals.

    An exact copy counts anywhere. An inexact one, as `SealedContents` finds it, counts in any file that is published.
    `memo` remembers the files that hold no copy, so that they are read again only if they or a sealed file change.
    """

    def __init__(self, tree: FileTree, sealing: Iterable[CompiledProblem], memo: Memo | None = None) -> None:
        self._tree, self._search = tree, TextSearch(self._open_unchanged if memo else tree.open)
        self._sealed: dict[str, Blob] = {}
        self._by_folder: dict[str, list[str]] = {}
        for problem in sealing:
            self._sealed.update((blob.address, blob) for blob in problem.sealed.values())
            self._by_folder[problem.folder] = [blob.address for blob in problem.sealed.values()]
        self._memo = memo.depending_on(msgspec.msgpack.encode(self._by_folder)) if memo and self._sealed else None

    def errors(
        self,
        problems: Iterable[CompiledProblem],
        mechanisms: Collection[Mechanism],
        unused_files: Iterable[str],
        root_files: Iterable[Blob],
    ) -> list[Finding]:
        if not (sealed := self._sealed):
            return []
        remembered = self._memo and self._memo.load()
        cleared = msgspec.msgpack.decode(remembered, type=set[bytes]) if remembered else set()
        found, now_clear = dict[str, str](), set[bytes]()

        def check_exactly(places: Iterable[tuple[str, str]]) -> None:
            found.update((place, _COPY.format(sealed[each].location)) for place, each in places if each in sealed)

        def check(files: Collection[Blob]) -> None:
            check_exactly((blob.location, blob.address) for blob in files)
            for blob in files:
                key = blake3(f"{blob.address} {blob.location}".encode()).digest(16)
                if blob.location in found or key in now_clear:
                    continue
                if key not in cleared and (message := self._inexact_copy(blob)):
                    found[blob.location] = message
                else:
                    now_clear.add(key)

        check_exactly((each.source, each.document.address) for each in mechanisms)
        check([*root_files, *(blob for each in mechanisms for blob in each.files.values())])
        for problem in problems:
            check_exactly([(problem.statement.location, problem.statement.address)])
            check_exactly((f"{problem.folder}reference", address) for address in problem.links)
            check(public_files(problem))
        unused = _unused_blobs(self._tree, unused_files, max(blob.size for blob in sealed.values()))
        check_exactly((blob.location, blob.address) for blob in unused)
        if self._memo and len(now_clear - cleared) >= _WORTH_KEEPING_FILES:
            self._memo.save(msgspec.msgpack.encode(now_clear))
        return [Finding(place, "", "rule_violation", message) for place, message in sorted(found.items())]

    @cached_property
    def _contents(self) -> SealedContents:
        return SealedContents(self._search, self._sealed.values())

    def _inexact_copy(self, blob: Blob) -> str | None:
        """The error's message, if this file holds a copy."""
        folder = problem_folder_of(blob.location)
        own = self._by_folder.get(folder, ()) if folder and "" not in self._by_folder else None
        if (copy := self._contents.copy_in(blob, own)) is None:
            return None
        message = _WITHOUT_SALT if copy.content.without_salt else _AMONG_TEXT if copy.is_among_text else _COPY
        return message.format(copy.content.blob.location)

    def _open_unchanged(self, blob: Blob) -> IO[bytes]:
        """A verdict is remembered by the file's hash, so it must be about those very bytes."""
        stream = self._tree.open(blob)
        if hash_stream(stream).address != blob.address:
            stream.close()
            raise changed_while_read(blob)
        stream.seek(0)
        return stream


def public_files(problem: CompiledProblem) -> Collection[Blob]:
    # The statement as saved, if it differs from the one that is published, is among the sources and comes later.
    return {blob.location: blob for blob in (problem.statement, *problem.references, *problem.sources)}.values()


def _unused_blobs(tree: FileTree, unused_files: Iterable[str], largest: int) -> Iterator[Blob]:
    reader = Reader(tree)
    for unused in unused_files:
        kind = reader.kind_of("", unused)
        for path, found in reader.walk(f"{unused}/") if kind is FOLDER else [(unused, kind)]:
            if found is FILE:
                with suppress(TooLarge, OSError):
                    yield tree.read(path, largest, whole=False)

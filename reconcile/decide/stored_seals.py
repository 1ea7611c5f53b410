"""Find inexact copies of files that are sealed in the store, and that the package no longer holds or never held.

Only seals whose files the asker may read are looked at, so the answer tells nobody anything about another's.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import IO

from ...cas.blob import CHUNK_BYTES, Blob, address_of
from ..model.sealed_sizes import SEALED_MIN_BYTES
from ..model.task import decode_task
from ..package.file_tree import FileTree
from ..package.mechanism import Mechanism
from ..package.resaved import resaved, resaved_statement
from ..package.sealed_contents import SealedContents
from ..package.sealed_copies import public_files
from ..package.spool import in_pages
from ..package.text_search import TextSearch
from ..state.caller import Caller
from ..state.seals import under_seal
from ..state.session import Session
from .decision import Decision
from .sealing import exposed
from .step import PAGE_PROBLEMS, Step

# A public file, after the slug of its Problem or the id of its mechanism.
Place = tuple[str, Blob]
# A large sealed file is read to its end only if it begins as a public file does, for this many bytes.
_BEGINNING_BYTES = 256


def stored_copies(
    session: Session, tree: FileTree, revising: Sequence[Step], mechanisms: Sequence[Mechanism]
) -> dict[str, Decision]:
    """A conflict for each Problem's slug and each mechanism's id that would publish such a copy."""
    if session.tables.sealed.is_empty():
        return {}
    seals = _StoredSeals(session, tree)
    of_mechanisms = [(each.id, blob) for each in mechanisms for blob in each.files.values()]
    references = ((step.slug, blob) for step in revising for blob in step.problem.references)
    every_file = chain(of_mechanisms, ((step.slug, blob) for step in revising for blob in public_files(step.problem)))
    found = chain(
        seals.saved_again(chain(of_mechanisms, references), resaved),
        seals.saved_again(((step.slug, step.problem.statement) for step in revising), resaved_statement),
        seals.of_earlier_revisions(revising, every_file),
    )
    # What has been published before can give nothing more away.
    return {
        name: exposed(f"{blob.location} holds a copy of {sealed}, which is still sealed")
        for name, blob, sealed in found
        if not any(each.public for each in session.store.objects.find([blob.address]).values())
    }


class _StoredSeals:
    """Each search yields a place, and words that name the sealed file."""

    def __init__(self, session: Session, tree: FileTree) -> None:
        self._session, self._tree, caller = session, tree, session.caller()
        # A proposal is compared as its Problem's owner would compare it, but its proposer sees the result.
        self._asker = caller if caller.name == session.user else Caller(session.user, frozenset())
        self._stored: set[str] = set()
        self._search = TextSearch(self._open)

    def saved_again(
        self, places: Iterable[Place], forms_of: Callable[[bytes], set[bytes]]
    ) -> Iterator[tuple[str, Blob, str]]:
        """Files that are a sealed one, saved in another way. The time does not grow with the number of seals."""
        for page in in_pages(places, PAGE_PROBLEMS):
            forms: dict[str, list[Place]] = {}
            for name, blob in page:
                if blob.size > CHUNK_BYTES:
                    yield from ((name, blob, each) for each in self._large_originals(blob))
                    continue
                for form in forms_of(self._search.loaded(blob).data or b""):
                    if len(form) >= SEALED_MIN_BYTES:
                        forms.setdefault(address_of(form), []).append((name, blob))
            yield from ((*place, address) for address in self._readable(forms) for place in forms[address])

    def of_earlier_revisions(self, steps: Sequence[Step], places: Iterable[Place]) -> Iterator[tuple[str, Blob, str]]:
        """Files that hold, even among other text, what these Problems sealed before."""
        names: dict[str, str] = {}
        for step in steps:
            if not step.current or (step.is_plain and not step.current.value.revision.sealed_keys):
                continue
            kept = {blob.address for blob in step.problem.sealed.values()}
            for ref in self._session.tables.problems.history(step.current):
                revision = ref.value.revision
                for each in decode_task(revision.task).bindings if revision.sealed_keys else ():
                    if each.key in revision.sealed_keys and each.content_hash not in kept:
                        names.setdefault(each.content_hash, f"the {each.key} of {ref.name}@{revision.number}")
        if blobs := self._blobs(self._readable(names)):
            contents = SealedContents(self._search, blobs)
            for name, blob in places:
                if copy := contents.copy_in(blob):
                    yield name, blob, names[copy.content.blob.address]

    def _large_originals(self, blob: Blob) -> Iterator[str]:
        for original in self._large.get(self._beginning(blob), ()) if self._large else ():
            if self._search.content(original).digest == self._search.content(blob).digest:
                yield original.address

    @cached_property
    def _large(self) -> dict[bytes, list[Blob]]:
        """The sealed files that a large file could be a copy of, by their beginnings."""
        found: dict[bytes, list[Blob]] = {}
        for page in in_pages((ref.name for ref in self._session.tables.sealed.scan()), PAGE_PROBLEMS):
            large = (
                name for name, each in self._session.store.objects.find(page).items() if each.size > CHUNK_BYTES / 8
            )
            for blob in self._blobs(self._readable(large)):
                found.setdefault(self._beginning(blob), []).append(blob)
        return found

    def _beginning(self, blob: Blob) -> bytes:
        return next(self._search.pieces(blob), b"")[:_BEGINNING_BYTES]

    def _readable(self, addresses: Iterable[str]) -> list[str]:
        sealed = under_seal(self._session, addresses)
        return sorted(address for address, each in sealed.items() if self._asker.manages(each.owner))

    def _blobs(self, addresses: list[str]) -> list[Blob]:
        """A clone may lack their bytes. The store that it publishes to has them, and makes this check again."""
        stored = self._session.store.objects.find(addresses) if addresses else {}
        self._stored.update(stored)
        return [Blob(address, each.size) for address, each in stored.items()]

    def _open(self, blob: Blob) -> IO[bytes]:
        return self._session.store.objects.open(blob.address) if blob.address in self._stored else self._tree.open(blob)

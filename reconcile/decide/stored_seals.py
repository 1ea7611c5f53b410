"""Find inexact copies of files that are sealed in the store, and that the package no longer holds or never held.

Only seals whose files the asker may read are looked at, so the answer tells nobody anything about another's.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import IO

from ...cas.blob import CHUNK_BYTES, Blob, address_of
from ...cas.pages import in_pages
from ..model.sealed_sizes import SEALED_MIN_BYTES
from ..model.task import decode_task
from ..package.compile import Package
from ..package.file_tree import FileTree
from ..package.mechanism import Mechanism
from ..package.resaved import resaved, resaved_statement
from ..package.root import CAMPAIGN_FILE
from ..package.sealed_contents import SealedContents
from ..package.sealed_copies import public_files
from ..package.text_search import TextSearch
from ..state.caller import Caller
from ..state.seals import under_seal
from ..state.session import Session
from .decision import Decision
from .sealing import exposed, sealing_steps
from .step import PAGE_PROBLEMS, Step

# A public file, after the slug of its Problem, the id of its mechanism, or its own name if it is campaign.json.
Place = tuple[str, Blob]
# A large sealed file is read to its end only if it begins as a public file does, for this many bytes.
_BEGINNING_BYTES = 256
# Every sealed file is sought among other text only within these limits, so that a publication's time does not grow
# with the store.
_SOUGHT_MAX_FILES, _SOUGHT_MAX_BYTES = 500, 64 << 20
# A copy may lack the white space of its original, but is taken to be at least an eighth of its size.
_SHRINKS_AT_MOST = 8


def stored_copies(
    session: Session, package: Package, steps: Sequence[Step], mechanisms: Sequence[Mechanism], *, with_campaign: bool
) -> dict[str, Decision]:
    """A conflict for each name of a Place that would publish such a copy."""
    if session.tables.sealed.is_empty():
        return {}
    seals = _StoredSeals(session, package.tree)
    revising = [step for step in steps if step.decision.action in ("create", "revise")]
    of_mechanisms = [(each.id, blob) for each in mechanisms for blob in each.files.values()]
    references = ((step.slug, blob) for step in revising for blob in step.problem.references)

    def every_file() -> Iterator[Place]:
        yield from of_mechanisms
        yield from (
            (CAMPAIGN_FILE, each) for each in package.root.files if with_campaign and each.location == CAMPAIGN_FILE
        )
        for step in steps:
            if step.decision.action in ("create", "revise"):
                yield from ((step.slug, blob) for blob in public_files(step.problem))
            elif step.decision.action == "update":
                yield step.slug, step.problem.files[step.problem.file]

    found = chain(
        seals.saved_again(chain(of_mechanisms, references), resaved),
        seals.saved_again(((step.slug, step.problem.statement) for step in revising), resaved_statement),
        seals.among_text(
            every_file, (blob.address for step in sealing_steps(steps) for blob in step.problem.sealed.values())
        ),
        seals.of_earlier_revisions(revising, every_file()),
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

    def among_text(self, places: Callable[[], Iterable[Place]], held: Iterable[str]) -> Iterator[tuple[str, Blob, str]]:
        """Files that hold any sealed file whole. Those that are `held` by the package were sought as it compiled."""
        addresses = [ref.name for ref in islice(self._session.tables.sealed.scan(), _SOUGHT_MAX_FILES + 1)]
        if len(addresses) > _SOUGHT_MAX_FILES or not (others := self._readable(set(addresses).difference(held))):
            return
        largest = max((blob.size for _, blob in places()), default=0) * _SHRINKS_AT_MOST
        sought, room = [], _SOUGHT_MAX_BYTES
        for blob in sorted(self._blobs(others), key=lambda blob: (blob.size, blob.address)):
            if blob.size <= min(largest, room):
                sought.append(blob)
                room -= blob.size
        if sought:
            contents = SealedContents(self._search, sought)
            for name, blob in places():
                if copy := contents.copy_in(blob, own=()):
                    yield name, blob, copy.content.blob.address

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
            stored = self._session.store.objects.find(page)
            large = (name for name, each in stored.items() if each.size * _SHRINKS_AT_MOST > CHUNK_BYTES)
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

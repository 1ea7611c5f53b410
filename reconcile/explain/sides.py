"""Where one side of a comparison gets its content: from a package, or from the store."""

from collections.abc import Collection, Iterable

from msgspec import Struct

from ...cas.blob import Blob, address_of, blob_of
from ...cas.errors import damaged
from ...cas.large_objects import changed_while_read
from ..decide.changes import statement_of
from ..model.records import ProblemState
from ..model.task import Binding
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..package.mechanism import Mechanism
from ..state.session import Session

# A Problem as a package has it, or as the store does.
Version = CompiledProblem | ProblemState


class Content(Struct):
    """A file on one side. `saved_as` is the address of a statement before its line ends were normalised."""

    blob: Blob
    sealed: bool = False
    saved_as: str | None = None


class Side:
    """The "before" or the "after" of a diff: a package, or with none the store."""

    def __init__(
        self, session: Session, package: Package | None = None, problems: Iterable[CompiledProblem] = ()
    ) -> None:
        """`problems` are the package's once its pins are resolved, which settles what they seal."""
        self.session, self.package = session, package
        self._authored: dict[str, dict[str, Mechanism]] = {}
        self._stored: dict[str, Mechanism | None] = {}
        self._in_hand: dict[str, bytes] = {}
        self.sealed_addresses = {blob.address for each in problems if each.sealed for blob in each.sealed.values()}

    def read_ahead(self, addresses: Collection[str]) -> None:
        """Fetch stored objects together, in place of those fetched before."""
        self._in_hand = self.session.store.objects.read_small(addresses) if addresses else {}

    def read(self, blob: Blob) -> bytes:
        if blob.data is not None:
            return blob.data
        if not blob.location or not self.package:
            return self._stored_bytes(blob.address)
        with self.package.tree.open(blob) as stream:
            data = stream.read(blob.size + 1)
        if address_of(data) != blob.address:
            raise changed_while_read(blob)
        return data

    def statement(self, version: Version, address: str) -> Content:
        if isinstance(version, ProblemState):
            return Content(blob_of(self._stored_bytes(address)))
        text = statement_of(version)
        return Content(blob_of(text.encode()), saved_as=version.files[version.statement.location].address)

    def reference(self, version: Version, binding: Binding) -> Content:
        """The content of a reference file. Never call it for a link, whose hash could name anyone's object."""
        if isinstance(version, ProblemState):
            return Content(Blob(binding.content_hash, binding.size_bytes), binding.key in version.revision.sealed_keys)
        blobs = (*version.references, *version.sealed.values())
        blob = next(each for each in blobs if each.address == binding.content_hash)
        return Content(blob, binding.key in version.sealed)

    def mechanism(self, name: str, version: Version) -> Mechanism | None:
        """The mechanism with this id, or None if neither the package nor the store has its content."""
        if self.package and isinstance(version, CompiledProblem):
            for folder, own in ((version.folder, version.mechanisms), ("/", self.package.root.mechanisms.own)):
                if own and folder not in self._authored:
                    self._authored[folder] = {each.id: each for each in own}
                if own and name in self._authored[folder]:
                    return self._authored[folder][name]
        return self._stored_mechanism(name)

    def implementation(self, name: str) -> Mechanism:
        """A checker's Implementation, from the package if it has it, and otherwise from the store."""
        found = (self.package and self.package.mechanisms.get(name)) or self._stored_mechanism(name)
        if not found:
            raise damaged(f"The record of the Implementation {name}")
        return found

    def pins(self, mechanism: Mechanism | None) -> bool:
        """Whether this side is a package that names the mechanism by id, with no files of it to edit."""
        return self.package is not None and not (mechanism and mechanism.plan)

    def _stored_mechanism(self, name: str) -> Mechanism | None:
        if name not in self._stored:
            self._stored[name] = self._load(name)
        return self._stored[name]

    def _stored_bytes(self, address: str) -> bytes:
        return self._in_hand.get(address) or self.session.store.objects.read(address)

    def _load(self, name: str) -> Mechanism | None:
        state = self.session.tables.mechanisms.value(name)
        if state is None:
            return None
        objects = self.session.store.objects
        sizes = {address: each.size for address, each in objects.find(list(state.files.values())).items()}
        files = {path: Blob(address, sizes.get(address, 0)) for path, address in state.files.items()}
        # Mechanisms are public, but the folder that the first author kept one in may name private work.
        source = state.source.split("/", 2)[2] if state.source.startswith("problems/") else state.source
        document = blob_of(objects.read(state.content_hash))
        return Mechanism(state.kind, document, source, state.title, {}, files, state.uses)

"""What compiling a Problem gives. These records cross between processes, and are cached."""

from collections.abc import Container
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from ...cas.blob import Blob
from ..model.findings import Finding
from ..model.task import Structure
from .mechanism import Mechanism, Pin


class CompiledProblem(Struct, array_like=True, gc=False):
    # With a final slash, or "" if the Problem is the whole package.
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
    # The mechanisms that come from its own folder, and not from the Campaign's root.
    mechanisms: list[Mechanism]
    pins: list[Pin]

    @property
    def file(self) -> str:
        return f"{self.folder}problem.json"

    @property
    def only_inherits(self) -> bool:
        """Whether all its mechanisms are the root's."""
        return not (self.pins or self.mechanisms)

    @property
    def is_plain(self) -> bool:
        """Whether it seals nothing, pins nothing and has no mechanisms of its own."""
        return not (self.sealed or self.pins or self.mechanisms)

    @property
    def pins_contract(self) -> bool:
        return self.pinned_contract is not None

    @property
    def pinned_contract(self) -> str | None:
        return next((each.id for each in self.pins if each.path == "/verifier_contract"), None)

    @property
    def files(self) -> dict[str, Blob]:
        # The statement as saved, if it differs from the normalised one, is among the sources and comes later.
        return {
            blob.location: blob for blob in (self.statement, *self.references, *self.sealed.values(), *self.sources)
        }

    def sealing_only(self, keys: Container[str]) -> Self:
        """Once its pinned Contract is known to seal just these slots, its other files are open."""
        sealed = {key: blob for key, blob in self.sealed.items() if key in keys}
        opened = [blob for key, blob in self.sealed.items() if key not in sealed]
        return replace(self, sealed=sealed, references=self.references + opened)


class CompileResult(Struct, array_like=True, gc=False):
    """What compiling one folder gave. `problem` is None if it has errors, or is empty."""

    folder: str
    slug: str | None
    problem: CompiledProblem | None
    errors: list[Finding]
    notes: list[Finding]
    # False only if the folder is known to hold no sealed file, whatever its errors.
    may_seal: bool = True

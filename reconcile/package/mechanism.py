"""A compiled Skill, protocol, Contract or Implementation."""

from typing import Any

from msgspec import Struct

from ...cas.blob import PREFIX, Blob
from ..model.records import MechanismKind
from .reader import Reader

ID_PREFIXES: dict[MechanismKind, str] = {
    "skill": "skv_",
    "review_protocol": "rpt_",
    "verifier_contract": "vct_",
    "verifier_implementation": "vim_",
}


class Pin(Struct, array_like=True, gc=False):
    """A published id, and where the package names it."""

    id: str
    file: str
    path: str


class Mechanism(Struct, array_like=True):
    kind: MechanismKind
    # The canonical document, or a Skill's tree. It always holds its bytes.
    document: Blob
    # The file, or a Skill's folder, that it was authored in.
    source: str
    title: str
    # Its entry in the plan.
    plan: dict[str, Any]
    # A Skill's files by their path in it, a Contract's fixtures by filename, a script by its path from the Contract.
    files: dict[str, Blob] = {}
    # The ids that its document names, whether authored here or pinned.
    uses: list[str] = []
    pins: list[Pin] = []

    @property
    def id(self) -> str:
        return ID_PREFIXES[self.kind] + self.document.address.removeprefix(PREFIX)[:32]

    @property
    def blobs(self) -> list[Blob]:
        return [self.document, *self.files.values()]

    @property
    def size(self) -> int:
        return sum(blob.size for blob in self.blobs)


def pin(reader: Reader, published_id: str, file: str, path: str) -> Pin:
    reader.note(file, path, "published_id", f"{published_id} is checked against the store by diff, not by lint.")
    return Pin(published_id, file, path)

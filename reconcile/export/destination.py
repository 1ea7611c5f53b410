"""Write an export's files, and the sealed ones only for a caller who may have them."""

import os
import shutil
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path

from msgspec import Struct

from ...cas.blob import CHUNK_BYTES
from ...cas.errors import TfpCasError, damaged
from ..state.access import Access
from ..state.seals import evaluations_of, under_seal, unsealed_at
from ..state.session import Session

# This many packed objects are in memory at once.
_WRITTEN_TOGETHER = 256


class Stored(Struct, frozen=True, gc=False):
    """A file whose bytes are an object in the store."""

    address: str
    in_sealed_slot: bool = False


class Link(Struct, frozen=True, gc=False):
    """A link's file, and the hash that it states."""

    document: bytes
    address: str


Content = bytes | Stored | Link
Files = dict[str, Content]


class Destination:
    def __init__(self, session: Session, staging: Path, *, include_sealed: bool) -> None:
        self.files = self.sealed_files = 0
        self._session, self._staging, self._include_sealed = session, os.path.join(staging, ""), include_sealed
        self._access = Access(session)
        self._pending: list[tuple[str, str, Content]] = []
        # Where each package first holds or links to each released object, and whether that is a sealed slot.
        self._released: dict[tuple[str, str], tuple[str, bool]] = {}

    def add(self, package: str, folder: str, files: Mapping[str, Content]) -> None:
        """Queue files to write at `package` + `folder` + path. Those two are empty, or end with a slash."""
        for path, content in files.items():
            self._pending.append((package, package + folder + path, content))
            if len(self._pending) >= _WRITTEN_TOGETHER:
                self.flush()

    def flush(self) -> None:
        pending, self._pending = self._pending, []
        hashed = [(package, path, each) for package, path, each in pending if not isinstance(each, bytes)]
        sealed = self._permitted_seals(hashed)
        small = self._session.store.objects.read_small(
            {each.address for _, _, each in hashed if isinstance(each, Stored)}
        )
        try:
            for folder in sorted({path.rpartition("/")[0] for _, path, _ in pending}):
                os.makedirs(self._staging + folder, exist_ok=True)
            for _, path, content in pending:
                data = small.get(content.address, content) if isinstance(content, Stored) else content
                self._write(path, data, private=path in sealed)
        except (FileExistsError, NotADirectoryError) as error:
            name = error.filename.removeprefix(self._staging)
            cure = "If they differ only in case, export to a disk that tells them apart."
            raise TfpCasError("io_error", f"Two of the export's files would be named {name}. {cure}") from error
        self.files += len(pending)
        self.sealed_files += len(sealed)

    def _write(self, path: str, content: Content, *, private: bool) -> None:
        if isinstance(content, Stored):
            source = self._session.store.objects.open(content.address)
        else:
            source = BytesIO(content.document if isinstance(content, Link) else content)
        with source:
            start = source.read(CHUNK_BYTES)
            # The store keeps no modes, so a script is known by its first two bytes.
            mode = (0o777 if start.startswith(b"#!") else 0o666) & (0o700 if private else 0o777)
            with open(self._staging + path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                file.write(start)
                shutil.copyfileobj(source, file)

    def _permitted_seals(self, hashed: list[tuple[str, str, Stored | Link]]) -> set[str]:
        """The paths of the files that are under seal. Raises unless the caller may have them."""
        session, sealed = self._session, set()
        evaluations, clock = evaluations_of(session, {each.address for _, _, each in hashed}), session.clock()
        withheld = under_seal(session, evaluations)
        for package, path, content in hashed:
            in_sealed_slot = isinstance(content, Stored) and content.in_sealed_slot
            if (evaluation := evaluations.get(content.address)) is None:
                if in_sealed_slot:
                    raise damaged(f"The record of the seal on {path}")
                continue
            if isinstance(content, Stored) and not unsealed_at(evaluation, clock):
                if in_sealed_slot or content.address in withheld:
                    self._access.require_sealed(path, {evaluation.owner}, include_sealed=self._include_sealed)
                    sealed.add(path)
                continue
            other, first = self._released.setdefault((package, content.address), (path, in_sealed_slot))
            if first != in_sealed_slot:
                cause = f"{other} and {path} stand for the same bytes, and one of them binds a sealed slot"
                raise TfpCasError("conflict", f"{cause}, which no package may do. Export each with --problem.")
        return sealed

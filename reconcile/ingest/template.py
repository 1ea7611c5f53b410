"""A Campaign folder with a `template/`: its root compiled once, and a Problem compiled from it for each record."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import msgspec
from blake3 import blake3
from msgspec import Struct

from ...cas.blob import Blob, blob_of
from ...cas.errors import TfpCasError
from ..model.findings import Finding
from ..package.compile import Package
from ..package.compiled import CompileResult
from ..package.file_tree import FileTree, Listing, MappingTree, TooLarge, refusal
from ..package.folder_tree import FolderTree
from ..package.problem import compile_problem
from ..package.reader import Reader
from ..package.root import CAMPAIGN_FILE, compile_root
from ..package.strict_json import BadJson, parse_json
from ..state.session import Session
from .environment import SALT
from .salt import Salts
from .secrecy import may_seal
from .template_files import PROBLEM_FILE, SUFFIX, TEMPLATE, TemplateFiles
from .values import RenderError


class _HasSlug(Struct):
    slug: str


class _RecordTree(FileTree):
    """The Campaign folder, with `template/` as one record renders it."""

    def __init__(self, folder: FolderTree, layout: MappingTree, fixtures: Listing, blobs: dict[str, Blob]) -> None:
        self._folder, self._layout, self._fixtures, self._blobs = folder, layout, fixtures, blobs

    def list(self, folder: str) -> Listing:
        if folder.startswith(TEMPLATE):
            return self._layout.list(folder)
        return self._folder.list(folder) if folder else self._fixtures

    def read(self, path: str, limit: int | None, *, whole: bool) -> Blob:
        blob = self._blobs.get(path)
        if blob is None:
            return self._folder.read(path, limit, whole=whole)
        if limit is not None and blob.size > limit:
            raise TooLarge(blob.size)
        return blob

    def open(self, blob: Blob) -> IO[bytes]:
        # A rendered file always holds its bytes, so only a copied one is opened.
        return self._folder.open(blob)


class CampaignTemplate:
    def __init__(self, session: Session, folder: Path) -> None:
        if not (folder / CAMPAIGN_FILE).exists():
            cure = f"Give --campaign a folder with {CAMPAIGN_FILE} and {TEMPLATE}, as `tfp-cas init DIR --from` writes."
            raise TfpCasError("not_found", f"There is no {folder / CAMPAIGN_FILE}. {cure}")
        self._folder = FolderTree(folder)
        self.root, reader = compile_root(self._folder), Reader(self._folder)
        self._files = files = TemplateFiles(reader)
        if errors := self.root.errors + reader.errors:
            raise refusal(errors)
        assert self.root.campaign is not None
        self.slug = self.root.campaign.slug
        self._layout = MappingTree(dict.fromkeys([*files.copied, *files.rendered], b""))
        # All that a Problem may borrow from the root by path.
        self._fixtures = {name: kind for name, kind in reader.list("").items() if name == "fixtures"}
        self._salted = [path for path, each in files.rendered.items() if each.uses_salt]
        self._salts = Salts(folder) if self._salted else None
        mechanisms = sorted(each.id for each in self.root.mechanisms.own)
        hashed = [self.root.campaign, mechanisms, sorted((path, blob.address) for path, blob in reader.files.items())]
        self.hash = blake3(msgspec.json.encode([*hashed, self._salts.key_id] if self._salts else hashed)).hexdigest(16)
        self.may_seal = may_seal(session, self.root, files)

    def compile(self, names: dict[str, Any]) -> tuple[CompileResult, int]:
        """What a record compiles to, and how many bytes were rendered for it. Raises RenderError."""
        if self._salts:
            # A problem.json with no slug fails to compile, and that error says more than one here could.
            names[SALT] = self._salts.of(_slug_in(self._file(PROBLEM_FILE, names)) or "-")
        blobs, size = self._files.copied.copy(), 0
        for path in self._files.rendered:
            data = self._file(path, names)
            blobs[path] = blob_of(data, path)
            size += len(data)
        result = compile_problem(self._tree(blobs), self.root, TEMPLATE)
        for fault in result.errors:
            if fault.code == "invalid_json" and not fault.path and fault.file in self._files.rendered:
                fault.message += " Each {{ }} here is a whole JSON value, and takes no quotes."
        if self._salted[1:] and result.problem and result.problem.sealed:
            sealed = {blob.location for blob in result.problem.sealed.values()}
            message = "This file is public, so its salt() would give away the sealed file's. Remove it from here."
            result.errors += [
                Finding(each, "", "rule_violation", message) for each in self._salted if each not in sealed
            ]
        return result, size

    def slug_for(self, names: dict[str, Any]) -> str | None:
        """The slug that a record is meant to have, even if its other files cannot be rendered."""
        with suppress(RenderError):
            return _slug_in(self._file(PROBLEM_FILE, names))
        return None

    def package(self, results: Sequence[CompileResult]) -> Package:
        """The results' slugs must differ."""
        return Package(self._tree({}), self.root, results)

    def _file(self, path: str, names: dict[str, Any]) -> bytes:
        if (template := self._files.rendered.get(path)) is None:
            return self._files.copied[path].data or b""
        try:
            return template.render(names)
        except RenderError as error:
            file = path + SUFFIX
            raise RenderError(f"{file}: {error.reason}", f"{file}: {error.unquoted}") from None

    def _tree(self, blobs: dict[str, Blob]) -> FileTree:
        return _RecordTree(self._folder, self._layout, self._fixtures, blobs)


def _slug_in(document: bytes) -> str | None:
    try:
        return msgspec.convert(parse_json(document), _HasSlug).slug
    except (BadJson, msgspec.ValidationError):
        return None

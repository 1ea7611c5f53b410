"""A Campaign folder with a `template/`: its root compiled once, and a Problem compiled from it for each record."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import msgspec
from blake3 import blake3
from jinja2 import TemplateSyntaxError

from ...cas.blob import Blob, blob_of
from ...cas.errors import TfpCasError
from ..package.compile import Package
from ..package.compiled import CompileResult
from ..package.contract import CONTRACT_FILE
from ..package.file_tree import FILE, FOLDER, FileTree, Listing, MappingTree, TooLarge, refusal
from ..package.folder_tree import FolderTree
from ..package.limits import DOCUMENT_MAX_BYTES
from ..package.problem import compile_problem
from ..package.reader import Reader
from ..package.root import CAMPAIGN_FILE, compile_root
from .rendering import FileTemplate, RenderError, names_for

TEMPLATE, SUFFIX = "template/", ".j2"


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
    def __init__(self, folder: Path) -> None:
        if not (folder / CAMPAIGN_FILE).exists():
            cure = f"Give --campaign a folder with {CAMPAIGN_FILE} and {TEMPLATE}."
            raise TfpCasError("not_found", f"There is no {folder / CAMPAIGN_FILE}. {cure}")
        self._folder = FolderTree(folder)
        self.root, reader = compile_root(self._folder), Reader(self._folder)
        self._copied: dict[str, Blob] = {}
        self._rendered: dict[str, FileTemplate] = {}
        self._read_files(reader)
        if errors := self.root.errors + reader.errors:
            raise refusal(errors)
        assert self.root.campaign is not None
        self.slug = self.root.campaign.slug
        self._layout = MappingTree(dict.fromkeys([*self._copied, *self._rendered], b""))
        # All that a Problem may borrow from the root by path.
        self._fixtures = {name: kind for name, kind in reader.list("").items() if name == "fixtures"}
        mechanisms = sorted(each.id for each in self.root.mechanisms.own)
        files = sorted((path, blob.address) for path, blob in reader.files.items())
        self.hash = blake3(msgspec.json.encode([self.root.campaign, mechanisms, files])).hexdigest(16)
        slots = self.root.mechanisms.slots
        self.may_seal = bool(slots and slots.sealed_keys) or _may_bring_sealed_slots(reader.files)

    def compile(self, record: dict[str, Any], number: int) -> tuple[CompileResult, int]:
        """What the record compiles to, and how many bytes were rendered for it. Raises RenderError."""
        names, blobs, size = names_for(record, number), self._copied.copy(), 0
        for path, template in self._rendered.items():
            try:
                data = template.render(names)
            except RenderError as error:
                file = path + SUFFIX
                raise RenderError(f"{file}: {error.reason}", f"{file}: {error.discreet}") from None
            blobs[path] = blob_of(data, path)
            size += len(data)
        outcome = compile_problem(self._tree(blobs), self.root, TEMPLATE)
        for fault in outcome.errors:
            if fault.code == "invalid_json" and not fault.path and fault.file in self._rendered:
                fault.message += " Each {{ }} here is a whole JSON value, and takes no quotes."
        return outcome, size

    def package(self, outcomes: Sequence[CompileResult]) -> Package:
        """The outcomes' slugs must differ."""
        return Package(self._tree({}), self.root, outcomes)

    def _tree(self, blobs: dict[str, Blob]) -> FileTree:
        return _RecordTree(self._folder, self._layout, self._fixtures, blobs)

    def _read_files(self, reader: Reader) -> None:
        found = reader.expect(TEMPLATE[:-1], reader.list("").get(TEMPLATE[:-1]), FOLDER)
        files = dict(reader.walk(TEMPLATE)) if found else {}
        for name in ("problem.json", "statement.md"):
            if files.keys().isdisjoint((TEMPLATE + name, TEMPLATE + name + SUFFIX)):
                reader.error(TEMPLATE + name + SUFFIX, "", "missing_file", f"A template needs a {name}. Add it.")
        for path, kind in files.items():
            if not reader.expect(path, kind, FILE):
                continue
            if not path.endswith(SUFFIX):
                if blob := _read_copied(reader, path):
                    self._copied[path] = blob
            elif reader.kind_of("", target := path.removesuffix(SUFFIX)):
                reader.error(path, "", "rule_violation", f"This renders to {target}, which exists too. Keep one.")
            elif (data := reader.whole(path)) is not None and (text := reader.text(path, data)) is not None:
                try:
                    is_json = target.lower().endswith(".json")
                    self._rendered[target] = FileTemplate(text.removeprefix("\ufeff"), is_json=is_json)
                except TemplateSyntaxError as error:
                    reader.error(path, "", "rule_violation", f"line {error.lineno}: Jinja says: {error.message}")


def _read_copied(reader: Reader, path: str) -> Blob | None:
    try:
        return reader.blob(path, DOCUMENT_MAX_BYTES, whole=True)
    except TooLarge:
        return reader.blob(path)


def _may_bring_sealed_slots(files: dict[str, Blob]) -> bool:
    """Whether a Contract that the template authors or pins could have one. A record that fails cannot tell us."""

    def text(name: str) -> bytes:
        blob = files.get(TEMPLATE + name) or files.get(TEMPLATE + name + SUFFIX)
        return (blob and blob.data) or b""

    problem = text("problem.json")
    return (
        TEMPLATE + CONTRACT_FILE + SUFFIX in files
        or re.search(rb'"sealed"\s*:\s*true', text(CONTRACT_FILE)) is not None
        or b'"verifier_contract"' in problem
        # The record gives the whole document, and so perhaps a pin.
        or b'"slug"' not in problem
    )

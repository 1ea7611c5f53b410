"""A Campaign folder with a `template/`: its root compiled once, and a Problem compiled from it for each record."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from blake3 import blake3
from msgspec import Struct

from ...cas.errors import TfpCasError
from ..model.findings import Finding
from ..package.compile import Package
from ..package.compiled import CompileResult
from ..package.documents import Slug
from ..package.file_tree import FileTree, refusal
from ..package.folder_tree import FolderTree
from ..package.inheritance import MECHANISM_NAMES
from ..package.problem import compile_problems
from ..package.reader import Reader
from ..package.root import CAMPAIGN_FILE, compile_root
from ..package.strict_json import BadJson, parse_json
from ..state.session import Session
from .environment import SALT
from .public_answers import public_answers
from .record_tree import RecordTree, TemplateLayout, in_template
from .salt import Salts
from .secrecy import may_seal, possibly_sealed_paths, sealed_paths, slots_in_force
from .template_files import PROBLEM_FILE, SUFFIX, TEMPLATE, TemplateFiles
from .values import RenderError

_PUBLIC_SALT = "This file is public, so its salt() would give away the sealed file's. Remove it from here."


class _HasSlug(Struct, gc=False):
    slug: Slug


_decode_slug = msgspec.json.Decoder(_HasSlug).decode


class CampaignTemplate:
    def __init__(self, session: Session, folder: Path) -> None:
        if not (folder / CAMPAIGN_FILE).exists():
            cure = f"Give --campaign a folder with {CAMPAIGN_FILE} and {TEMPLATE}, as `tfp-cas init DIR --from` writes."
            raise TfpCasError("not_found", f"There is no {folder / CAMPAIGN_FILE}. {cure}")
        reader = self._read(FolderTree(folder))
        files = self._files
        slots = slots_in_force(session, self.root, files)
        if errors := public_answers(files, slots):
            raise refusal(errors)
        # The rendered files that may be sealed, and those that may be public. Where that is unknown, a file is in both.
        self.sealed_paths = possibly_sealed_paths(files, slots)
        self.public_paths = files.rendered.keys() - sealed_paths(files, slots)
        self.salted = [path for path, each in files.rendered.items() if each.uses_salt]
        self.names = {name for each in files.rendered.values() for name in each.names}
        self._salts = Salts(folder) if self.salted else None
        self._other_files = [path for path in files.rendered if path != PROBLEM_FILE]
        mechanisms = sorted(each.id for each in self.root.mechanisms.own)
        hashed = [self.root.campaign, mechanisms, sorted((path, blob.address) for path, blob in reader.files.items())]
        self.hash = blake3(msgspec.json.encode([*hashed, self._salts.key_id] if self._salts else hashed)).hexdigest(16)
        self.may_seal = may_seal(session, self.root, files)

    def _read(self, tree: FileTree) -> Reader:
        """Learn all that does not depend on the text of the `.j2` files."""
        self.tree, self.root, reader = tree, compile_root(tree), Reader(tree)
        self._files = TemplateFiles(reader)
        if errors := self.root.errors + reader.errors:
            raise refusal(errors)
        if self.root.campaign is None:
            raise TfpCasError("not_found", f"The template has no {CAMPAIGN_FILE} beside it.")
        self.slug = self.root.campaign.slug
        self.blobs = {blob.location: blob for blob in self.root.files} | reader.files
        self._layout = TemplateLayout(tree, self._files, reader.list(""))
        self.authors_mechanisms = not MECHANISM_NAMES.isdisjoint(self._layout.names.list(TEMPLATE))
        return reader

    def render(self, names: dict[str, Any]) -> tuple[str | None, dict[str, bytes]]:
        """A record's slug, if it has a valid one, and its files by their paths in `template/`. Raises RenderError."""
        rendered = {PROBLEM_FILE: self._file(PROBLEM_FILE, names)}
        slug = _slug_in(rendered[PROBLEM_FILE])
        if self._salts:
            names[SALT] = self._salts.of(slug or "-")
        for path in self._other_files:
            rendered[path] = self._file(path, names)
        return slug, rendered

    def compile(self, rendered: dict[str, dict[str, bytes]]) -> list[CompileResult]:
        """A result for each of these folders, in their order."""
        results = compile_problems(RecordTree(self._layout, rendered), self.root, list(rendered))
        for result in results:
            for fault in result.errors:
                if fault.code == "invalid_json" and not fault.path and in_template(fault.file) in self._files.rendered:
                    fault.message += " Each {{ }} here is a whole JSON value, and takes no quotes."
            if len(self.salted) > 1 and result.problem and result.problem.sealed:
                sealed = {in_template(blob.location) for blob in result.problem.sealed.values()}
                public = (each for each in self.salted if each not in sealed)
                result.errors += [Finding(each, "", "rule_violation", _PUBLIC_SALT) for each in public]
        return results

    def slug_for(self, names: dict[str, Any]) -> str | None:
        """The slug that a record is meant to have, even if it gives no valid Problem."""
        with suppress(RenderError):
            return _slug_in(self._file(PROBLEM_FILE, names))
        return None

    def package(self, results: Sequence[CompileResult]) -> Package:
        """The results' slugs must differ."""
        return Package(RecordTree(self._layout, {}), self.root, results)

    def _file(self, path: str, names: dict[str, Any]) -> bytes:
        if (template := self._files.rendered.get(path)) is None:
            return self._files.copied[path].data or b""
        try:
            return template.render(names)
        except RenderError as error:
            file = path + SUFFIX
            raise RenderError(f"{file}: {error.reason}", f"{file}: {error.unquoted}") from None


def _slug_in(document: bytes) -> str | None:
    try:
        return _decode_slug(document).slug
    except (ValueError, RecursionError):
        # The compile step's own reader takes more, such as a byte order mark.
        with suppress(BadJson, msgspec.ValidationError):
            return msgspec.convert(parse_json(document), _HasSlug).slug
        return None

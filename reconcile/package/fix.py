"""`lint --fix`: record each fixture file's hash and size in its Contract."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any
from unicodedata import normalize

from ...cas import durable
from .compile import Package
from .contract import CONTRACT_FILE
from .contract_document import ContractFile
from .file_schemas import pretty_json
from .fixtures import find_fixture, fixture_entries
from .folder_tree import FolderTree
from .reader import Reader


def fix_fixtures(tree: FolderTree, package: Package) -> list[str]:
    """Rewrite the Contracts whose fixtures are out of date, and name them."""
    stale = sorted({error.file for error in package.errors if error.code == "hash_mismatch"})
    for file in stale:
        reader = Reader(tree)
        reader.kind_of("", file)
        if contract := reader.convert(file, reader.json_object(file), ContractFile):
            with rewriting_json(tree.path_of(file)) as document:
                for steps, entry, _ in fixture_entries(contract):
                    filename = normalize("NFC", entry.filename)
                    if blob := find_fixture(reader, file.removesuffix(CONTRACT_FILE), filename, file, ""):
                        reduce(getitem, steps, document).update(content_hash=blob.address, size_bytes=blob.size)
    return stale


@contextmanager
def rewriting_json(file: Path) -> Iterator[Any]:
    """Edit an author's document. It is written back whole or not at all, in its key order, with two-space indents."""
    original = file.read_bytes()
    document = json.loads(original)
    yield document
    text = pretty_json(document)
    with durable.replacing(file) as stream:
        stream.write((text.replace("\n", "\r\n") if b"\r" in original else text).encode())
        shutil.copymode(file, stream.name)
    durable.sync_folder(file.parent)

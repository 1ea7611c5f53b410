"""Find and hash the files that a Contract's fixtures name."""

from collections.abc import Iterator
from unicodedata import normalize

from ...cas.blob import Blob
from ..model.findings import pointer, quoted
from .contract_document import ContractFile, FixtureFile
from .file_tree import FILE, is_relative_path
from .reader import Reader

LINK_SUFFIX = ".link.json"


def fixture_entries(contract: ContractFile) -> Iterator[tuple[tuple[str | int, ...], FixtureFile, int | None]]:
    """Each named file, with the steps that lead to it in the document and the most bytes that it may have."""
    slots = {slot.key: slot.max_bytes for slot in contract.reference_inputs}
    roles = {artifact.role: artifact.max_bytes for artifact in contract.submission_requirements.required_artifacts}
    for number, fixture in enumerate(contract.conformance_fixtures):
        inputs = ("conformance_fixtures", number, "inputs")
        for key, entry in fixture.inputs.reference.items():
            yield (*inputs, "reference", key), entry, slots.get(key)
        for index, artifact in enumerate(fixture.inputs.artifacts):
            yield (*inputs, "artifacts", index), artifact, roles.get(artifact.role)


def read_fixtures(reader: Reader, folder: str, file: str, contract: ContractFile) -> dict[str, Blob]:
    """The fixtures' files by filename, each checked against what the Contract says of it."""
    files: dict[str, Blob] = {}
    for steps, entry, max_bytes in fixture_entries(contract):
        path = pointer(*steps)
        entry.filename = normalize("NFC", entry.filename)
        blob = files.get(entry.filename) or find_fixture(reader, folder, entry.filename, file, f"{path}/filename")
        if blob is None:
            continue
        files[entry.filename] = blob
        if (entry.content_hash, entry.size_bytes) != (blob.address, blob.size):
            field = "content_hash" if entry.content_hash != blob.address else "size_bytes"
            message = f"{blob.location} is {blob.address}, {blob.size} bytes. Run `tfp-cas lint --fix` to record that."
            reader.error(file, f"{path}/{field}", "hash_mismatch", message)
        if max_bytes is not None and blob.size > max_bytes:
            message = f"{blob.location} has {blob.size:,} bytes, past its max_bytes of {max_bytes:,}. Raise that."
            reader.error(file, path, "binding_error", message)
    return files


def find_fixture(reader: Reader, folder: str, filename: str, file: str, path: str) -> Blob | None:
    if not is_relative_path(filename):
        reader.error(file, path, "unsafe_path", f"{quoted(filename)} leads outside fixtures/. Use the file's name.")
        return None
    if filename.lower().endswith(LINK_SUFFIX):
        reader.error(file, path, "binding_error", "A fixture binds bytes, never a link. Put a file in fixtures/.")
        return None
    for base, relative in (
        (folder, f"fixtures/{filename}"),
        (folder, f"reference/{filename}"),
        ("", f"fixtures/{filename}"),
    ):
        if kind := reader.kind_of(base, relative):
            return reader.blob(base + relative) if reader.expect(base + relative, kind, FILE) else None
    reader.error(file, path, "not_found", f"{quoted(filename)} is in neither fixtures/ nor reference/. Add it there.")
    return None

"""The files of an answer: read from this machine, given as bytes, or sent to a server beforehand."""

import re
from collections.abc import Iterator, Mapping
from io import BytesIO
from typing import IO

from ...cas.blob import Blob
from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ..checkers.inputs import Input
from ..checkers.stages import Answer
from ..checkers.submission import read_artifact, submission_faults
from ..model.answers import ARTIFACT_MAX_BYTES, ArtifactId, ArtifactSource
from ..model.clock import format_time
from ..model.findings import Finding, quoted
from ..model.solving_records import Artifact, UploadedArtifact
from ..package.contract_document import ContractFile
from ..package.limits import NAME_MAX_BYTES, mebibytes
from ..state.quotas import RECORD_BYTES, add_charge, drop_charge, require_room
from ..state.session import Session
from .judging import stored_input
from .storing import new_id

_SUMMARY_MAX_BYTES = 64 << 10
_ROLE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")
# It becomes a file's name in the sandbox, and is stored as UTF-8.
_UNFIT_FILENAME = re.compile(r"^\.{0,2}\Z|[/\\\x00-\x1f\ud800-\udfff]")


def read_answer(session: Session, artifacts: Mapping[str, ArtifactSource], summary: str | None) -> Answer:
    return Answer({role: _read(session, role, source) for role, source in artifacts.items()}, summary or None)


def require_acceptable(contract: ContractFile | None, answer: Answer) -> None:
    if errors := list(_faults(contract, answer)):
        message = f"The answer was not recorded, and cost no quota. {errors[0].file}: {errors[0].message}"
        raise TfpCasError("invalid_package", message, errors=errors)


def reserve_artifact(session: Session, filename: str, size_bytes: int) -> str:
    _check_for_server(filename, size_bytes)
    require_room(session, RECORD_BYTES + size_bytes)
    return new_id("art")


def _check_for_server(filename: str, size_bytes: int) -> None:
    errors = list(_filename_faults(filename))
    if size_bytes > ARTIFACT_MAX_BYTES:
        message = f"A server takes an Artifact of up to {mebibytes(ARTIFACT_MAX_BYTES)}. Make it smaller."
        errors.append(Finding(filename, "", "rule_violation", message))
    if errors:
        raise TfpCasError("invalid_package", errors[0].message, errors=errors)


def receive_artifact(session: Session, artifact_id: str, filename: str, blob: Blob, stream: IO[bytes]) -> None:
    """`stream` must hold exactly `blob`. Receiving the same id again changes nothing."""
    _check_for_server(filename, blob.size)
    saved = UploadedArtifact(
        session.user, Artifact(filename, blob.address, blob.size), format_time(session.clock().real)
    )

    def from_the_start(_: Blob) -> IO[bytes]:
        # The store closes what it has read, and may read twice.
        stream.seek(0)
        return BytesIO(stream.read())

    if session.tables.artifacts.get(artifact_id) is None:
        require_room(session, RECORD_BYTES + blob.size)
        session.store.objects.write_ahead([blob], from_the_start)
    with session.transaction("upload artifact") as operation:
        if session.tables.artifacts.get(artifact_id) is None:
            add_charge(session, operation, artifact_id, RECORD_BYTES + blob.size)
            session.store.objects.put([blob], from_the_start)
            session.tables.artifacts.set(operation, artifact_id, None, saved)
            operation.details.update(artifact_id=artifact_id)


def keep_uploaded(session: Session, operation: Operation, artifacts: Mapping[str, ArtifactSource]) -> None:
    """An upload's charge ends when gc expires it. Once it is submitted, its bytes stay, and so must its charge."""
    for name in {each.id for each in artifacts.values() if isinstance(each, ArtifactId)}:
        if charge := session.tables.charges.value(f"{session.user}/{name}"):
            drop_charge(session, operation, session.user, name)
            add_charge(session, operation, "artifacts", charge)


def _read(session: Session, role: str, source: ArtifactSource) -> Input:
    if isinstance(source, ArtifactId):
        uploaded = session.tables.artifacts.value(source.id) if source.id.isascii() else None
        if uploaded is None or uploaded.owner != session.user:
            message = f"You have sent no Artifact {quoted(source.id)}. Request an upload, and PUT the file to its URL."
            raise TfpCasError("not_found", message)
        return stored_input(session, uploaded.artifact)
    return read_artifact(role, source)


def _faults(contract: ContractFile | None, answer: Answer) -> Iterator[Finding]:
    for each in answer.artifacts.values():
        yield from _filename_faults(each.filename)
    if len((answer.summary or "").encode()) > _SUMMARY_MAX_BYTES:
        message = f"The summary is past the limit of {mebibytes(_SUMMARY_MAX_BYTES)}. Shorten it."
        yield Finding("summary", "", "rule_violation", message)
    if contract and (
        errors := list(submission_faults(contract.submission_requirements, answer.artifacts, answer.summary))
    ):
        yield from errors
    elif not answer.artifacts and not answer.summary:
        yield Finding("answer", "", "missing_file", "It is empty. Give --artifact ROLE=FILE, or a --summary.")
    elif unfit := [role for role in answer.artifacts if not _ROLE.fullmatch(role)]:
        message = f"{quoted(unfit[0])} cannot name a role. Use up to 100 letters, digits, '_' and '-'."
        yield Finding("answer", "", "binding_error", message)


def _filename_faults(filename: str) -> Iterator[Finding]:
    if _UNFIT_FILENAME.search(filename) or len(filename.encode()) > NAME_MAX_BYTES:
        message = f"A file's name must be up to {NAME_MAX_BYTES} bytes of UTF-8 text, with no slash. Rename it."
        yield Finding(quoted(filename), "", "rule_violation", message)

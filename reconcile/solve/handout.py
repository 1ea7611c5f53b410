"""The files that a solver gets: the statement, the open reference inputs, the Skills and the Contract."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import msgspec

from ...cas.errors import TfpCasError
from ...cas.staging import staged_folder
from ..model.findings import quoted
from ..model.task import decode_task
from ..state.access import Access, revisions_of
from ..state.lookup import find_problem
from ..state.seals import unsealed_at
from ..state.session import Session
from .reports import AttemptReport, MechanismFile, ReferenceResource
from .revisions import PinnedRevision

_CONTRACT_FILE = "verifier-contract.json"


def reference_resources(session: Session, revision: PinnedRevision) -> list[ReferenceResource]:
    """As a solver gets them, even for the Problem's owner. A simulated date never releases sealed bytes."""
    evaluation = revision.rules.evaluation
    sealed = revision.revision.sealed_keys if evaluation and not unsealed_at(evaluation, session.clock()) else ()
    return [
        ReferenceResource(
            each.key, each.filename, each.media_type, each.content_hash, each.size_bytes, each.key in sealed, each.url
        )
        for each in revision.task.bindings
    ]


def mechanism_files(session: Session, revision: PinnedRevision) -> list[MechanismFile]:
    """An id that was admitted without its content has no files."""
    task, files, folders = revision.task, [], set()
    for name, ref in sorted(
        session.tables.mechanisms.get_many(filter(None, [*task.skills, task.verifier_contract])).items()
    ):
        if name == task.verifier_contract:
            files.append(MechanismFile(name, _CONTRACT_FILE, ref.value.content_hash))
            continue
        folders.add(folder := name if ref.value.title in folders else ref.value.title)
        files += [MechanismFile(name, f"skills/{folder}/{path}", each) for path, each in ref.value.files.items()]
    return files


@contextmanager
def handout_in(session: Session, folder: Path, report: AttemptReport) -> Iterator[None]:
    """Write the files aside, and move them into `folder` if the block succeeds."""
    with staged_folder(folder, session.folder) as staging:
        _write(session, staging, report)
        yield


def _write(session: Session, folder: Path, report: AttemptReport) -> None:
    stored = {each.path: each.content_hash for each in report.mechanism_files}
    for each in report.reference_resources:
        if not each.sealed and not each.url:
            stored[f"reference/{each.key}/{each.filename or each.key}"] = each.content_hash
    for name, address in stored.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        with session.store.objects.open(address) as source, path.open("xb") as copy:
            # The store keeps no modes, so a Skill's script is known by its first two bytes.
            if name.startswith("skills/") and source.read(2) == b"#!":
                path.chmod(path.stat().st_mode | 0o100)
            source.seek(0)
            shutil.copyfileobj(source, copy)
    (folder / "statement.md").write_bytes(report.statement_md.encode())
    document = {
        key: value for key, value in msgspec.to_builtins(report).items() if key not in ("ok", "store", "folder")
    }
    (folder / "attempt.json").write_bytes(msgspec.json.format(msgspec.json.encode(document)) + b"\n")


def open_reference(
    session: Session, revision_id: str, key: str, slug: str | None, include_sealed: bool
) -> tuple[ReferenceResource, IO[bytes] | None]:
    """A revision's reference input, and its bytes unless it is a link. Without `slug`, every Problem is searched."""
    access = Access(session)
    refs = revisions_of(session, find_problem(session, slug).ref) if slug else access.revisions(listing=False)
    ref = next((each for each in refs if each.value.revision.id == revision_id), None)
    if ref is None or all(each.key != key for each in decode_task(ref.value.revision.task).bindings):
        raise TfpCasError("not_found", f"There is no revision {quoted(revision_id)} with an input {quoted(key)}.")
    resources = reference_resources(session, PinnedRevision(session, access.caller, ref))
    [resource] = [each for each in resources if each.key == key]
    if resource.sealed:
        access.require_sealed(f"The input {key!r}", {ref.value.owner}, include_sealed=include_sealed)
    return resource, None if resource.url else session.store.objects.open(resource.content_hash)

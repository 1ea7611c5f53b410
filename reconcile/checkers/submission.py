"""Hold a candidate answer to a Contract's submission requirements."""

import os
from collections.abc import Iterator, Mapping
from io import BytesIO
from mimetypes import guess_extension
from pathlib import Path

from ...cas.blob import blob_of, hash_stream
from ...cas.errors import TfpCasError
from ..model.answers import ArtifactBytes, ArtifactId, ArtifactSource
from ..model.findings import Finding, quoted, suggestion
from ..package.contract_document import SubmissionRequirements
from ..package.file_tree import normal_name
from ..package.media_types import media_type_of
from .inputs import Input

Artifacts = Mapping[str, ArtifactSource]


def submission_faults(
    asked: SubmissionRequirements, artifacts: Mapping[str, Input], summary: str | None
) -> Iterator[Finding]:
    roles = {each.role: each for each in asked.required_artifacts}
    for role, file in artifacts.items():
        name, path = normal_name(file.blob.location)[0], Path(file.filename)
        wanted, media_type, size = roles.get(role), media_type_of(file.filename), file.blob.size
        if wanted is None:
            message = f"The Contract asks for no role {quoted(role)}. {suggestion(role, roles)}"
        elif wanted.media_types and media_type not in wanted.media_types:
            allowed = ", ".join(wanted.media_types)
            cure = f"Rename or convert it{_example_name(path, wanted.media_types)}."
            message = f"By its extension this is {media_type}, and {role!r} takes {allowed}. {cure}"
        elif wanted.max_bytes is not None and size > wanted.max_bytes:
            message = f"This has {size:,} bytes, past the max_bytes of {wanted.max_bytes:,} for {role!r}. Shorten it."
        else:
            continue
        yield Finding(name, "", "binding_error", message)
    if artifacts or not (asked.accepts_text_only and summary):
        other_way = ", or only a --summary" if asked.accepts_text_only else ""
        for role in roles:
            if role not in artifacts:
                message = f"The Contract requires the role {role!r}. Give --artifact {role}=FILE{other_way}."
                yield Finding(role, "", "missing_file", message)


def read_artifacts(artifacts: Artifacts) -> dict[str, Input]:
    return {role: read_artifact(role, file) for role, file in artifacts.items()}


def read_artifact(role: str, file: ArtifactSource) -> Input:
    if isinstance(file, ArtifactId):
        raise TfpCasError(
            "usage", f"An uploaded Artifact can only be submitted. Give the role {quoted(role)} its bytes."
        )
    if isinstance(file, ArtifactBytes):
        return Input(file.filename, blob_of(file.data, file.filename), lambda _: BytesIO(file.data))
    path, name = Path(file), os.fspath(file)
    if not path.is_file():
        message = f"There is no file {normal_name(name)[0]}. Give the role {quoted(role)} a regular file."
        raise TfpCasError("not_found", message)
    with path.open("rb") as stream:
        return Input(path.name, hash_stream(stream, location=name), lambda _: path.open("rb"))


def _example_name(path: Path, media_types: list[str]) -> str:
    # The host's table only suggests: ours decides.
    names = (f"{path.stem}{guess_extension(each) or ''}" for each in media_types)
    return next((f", as in {normal_name(name)[0]}" for name in names if media_type_of(name) in media_types), "")

"""`verifier build`: build and push a checker image, and pin it by digest."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from msgspec import UNSET, Struct, UnsetType, field

from ...cas.blob import is_address
from ...cas.errors import TfpCasError
from ...sandbox.engine import PLATFORM
from ...sandbox.images.builders import LOGIN, TOKEN_VARIABLE, choose_builder, no_builder
from ...sandbox.images.distribution import ImageName, Unpullable, require_public
from ...sandbox.images.programs import ProgramFailed, output_of
from ..model.findings import quoted
from ..model.reports import Report
from ..state.session import Session
from .pinning import find_target

DEFAULT_REPOSITORY = "tokensforprogress/tfp-verifiers"
_REPOSITORY = re.compile(r"([a-z0-9][a-z0-9.-]*:[0-9]+/)?[a-z0-9][a-z0-9._-]*(/[a-z0-9][a-z0-9._-]*)*")
_TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_STDERR = 2


class BuildOptions(Struct):
    repository: str | None
    tag: str | None
    builder: str | None
    contract: Path | None
    stage: str | None
    limits: Mapping[str, float]
    dry_run: bool


class BuildReport(Report):
    """A dry run has no `image_ref` or `digest`, and its `commands` have not been run."""

    image_ref: str | None
    digest: str | None
    repository: str
    tag: str
    builder: str
    commands: list[list[str]]
    contract_file: str | UnsetType = UNSET
    stage_key: str | UnsetType = UNSET


class _Metadata(Struct):
    digest: str = field(name="containerimage.digest")


def build(session: Session, folder: Path, options: BuildOptions) -> BuildReport:
    """All that can be refused is refused before anything is pushed."""
    folder = Path(os.path.abspath(folder))
    if not (folder / "Dockerfile").is_file():
        raise TfpCasError("not_found", f"There is no Dockerfile in {folder}. Name the checker's own folder.")
    repository, tag = _names(session, folder, options)
    target = find_target(folder, options.contract, options.stage, options.limits)
    try:
        builder = choose_builder(options.builder)
    except ProgramFailed as error:
        raise no_builder(str(error)) from None
    with TemporaryDirectory(prefix="tfp-cas-") as scratch:
        metadata = Path(scratch, "metadata.json")
        command = ["docker", "buildx", "build", "--builder", builder.name, "--platform", PLATFORM, "--push"]
        command += ["--tag", f"{repository}:{tag}", "--metadata-file", str(metadata), str(folder)]
        shown = [[_printable(word) for word in each] for each in (*builder.setup, command)]
        report = BuildReport(None, None, repository, tag, builder.name, shown)
        if target:
            report.contract_file, report.stage_key = _printable(str(target.file)), target.stage_key
        if options.dry_run:
            return report
        image = ImageName.parse(repository).at(_push(builder.setup, command, metadata))
    try:
        require_public(image)
    except Unpullable as error:
        raise TfpCasError("check_failed", f"The image was pushed, but not pinned. {error}") from None
    report.image_ref, report.digest = str(image), image.digest
    if target:
        target.pin(report.image_ref)
    return report


def _names(session: Session, folder: Path, options: BuildOptions) -> tuple[str, str]:
    repository = options.repository or os.environ.get("DOCKER_REPOSITORY") or DEFAULT_REPOSITORY
    stem = re.sub(r"[^\w.-]+", "-", folder.name, flags=re.ASCII).lstrip(".-")[:100] or "checker"
    tag = options.tag or f"{stem}-{session.clock().now:%Y%m%d%H%M%S}"
    if not _REPOSITORY.fullmatch(repository):
        raise TfpCasError("usage", f"{quoted(repository)} names no repository. Write account/name, in lower case.")
    if not _TAG.fullmatch(tag):
        raise TfpCasError("usage", f"{quoted(tag)} cannot be a tag. Use up to 128 letters, digits, '_', '.' and '-'.")
    return repository, tag


def _push(setup: list[list[str]], command: list[str], metadata: Path) -> str:
    try:
        for step in setup:
            output_of(step, secret=os.environ[TOKEN_VARIABLE] if step[: len(LOGIN)] == LOGIN else "")
    except ProgramFailed as error:
        raise TfpCasError("io_error", str(error)) from None
    # The build's own progress is for the person watching, and stdout is for the report.
    if status := subprocess.run(command, stdin=subprocess.DEVNULL, stdout=_STDERR).returncode:
        raise TfpCasError("check_failed", f"`docker buildx build` failed with status {status}. Its output is above.")
    try:
        digest = msgspec.json.decode(metadata.read_bytes(), type=_Metadata).digest
    except (OSError, msgspec.DecodeError):
        digest = ""
    if not is_address(digest):
        raise TfpCasError("io_error", "The build's metadata has no containerimage.digest. Upgrade Buildx.")
    return digest


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()

"""Write a built image's reference into a Contract's sandbox stage."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from ...cas.errors import TfpCasError
from ..model.findings import quoted, suggestion
from ..package.contract import CONTRACT_FILE
from ..package.contract_document import Limits
from ..package.fix import rewriting_json
from ..package.strict_json import BadJson, parse_json


class _Stage(Struct):
    key: str
    kind: str


class _Stages(Struct):
    """All that must be right already: before its first build, a stage has no implementation and does not lint."""

    stages: list[_Stage]


class Target(Struct):
    file: Path
    stage_key: str
    limits: dict[str, float]

    def pin(self, image_ref: str) -> None:
        # A build is long, and the author may have edited the file meanwhile.
        _stage_in(self.file, self.stage_key)
        with rewriting_json(self.file.resolve()) as document:
            stage = next(each for each in document["stages"] if each["key"] == self.stage_key)
            stage["implementation"] = image_ref
            if self.limits:
                earlier = stage.get("limits")
                stage["limits"] = (earlier if isinstance(earlier, dict) else {}) | self.limits


def find_target(folder: Path, contract: Path | None, stage: str | None, limits: Mapping[str, float]) -> Target | None:
    try:
        msgspec.convert(dict(limits), Limits)
    except msgspec.ValidationError as error:
        raise TfpCasError("usage", f"Bad limits: {error}. Set memory_mb, vcpu or timeout_seconds above 0.") from None
    file = contract or folder.parent / CONTRACT_FILE
    file = file / CONTRACT_FILE if file.is_dir() else file
    if file.is_file():
        return Target(file, _stage_in(file, stage), dict(limits))
    if contract or stage or limits:
        raise TfpCasError("not_found", f"There is no Contract at {file} to write to. Name one with --contract.")
    return None


def _stage_in(file: Path, key: str | None) -> str:
    try:
        stages = msgspec.convert(parse_json(file.read_bytes()), _Stages).stages
    except (BadJson, msgspec.ValidationError) as error:
        cause = error.message if isinstance(error, BadJson) else f"{error}."
        raise TfpCasError("invalid_package", f"{file}: {cause} `tfp-cas lint` lists its faults.") from None
    keys = [stage.key for stage in stages if stage.kind == "sandbox"]
    if not keys:
        raise TfpCasError("not_found", f"{file} has no sandbox stage to take the image. Add one.")
    if key is None and len(keys) > 1:
        raise TfpCasError("usage", f"{file} has the sandbox stages {', '.join(keys)}. Name one with --stage.")
    if key is not None and key not in keys:
        raise TfpCasError("not_found", f"{file} has no sandbox stage {quoted(key)}. {suggestion(key, keys)}")
    return key or keys[0]

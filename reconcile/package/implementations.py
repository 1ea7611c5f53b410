"""Derive each sandbox stage's Implementation: a builtin, a Python script, or an image pinned by digest."""

import re
import sys
import warnings
from codecs import BOM_UTF8
from functools import lru_cache

import msgspec
from msgspec import Struct

from ...cas.blob import Blob, address_of, blob_of
from ..model.canonical import canonical_json
from ..model.findings import quoted, suggestion
from .contract_document import ContractFile, Limits, Stage
from .contract_rules import selected_keys
from .file_tree import FILE
from .limits import SCRIPT_MAX_BYTES
from .mechanism import Mechanism
from .reader import Reader

SCRIPT_RUNTIME = "tfp-runtime/python:1"
_SCRIPT = re.compile(r"\./([A-Za-z0-9_-]+/)*[A-Za-z0-9_-]+\.py")
# As for Docker, the first part is a registry only if it has a dot or a port, or is localhost.
_IMAGE = re.compile(
    r"(?=[^/]*[.:]|localhost/)" r"[a-z0-9][a-z0-9.-]*(:[0-9]+)?(/[a-z0-9][a-z0-9._-]*)+@(?P<digest>sha256:[0-9a-f]{64})"
)


class Builtin(Struct):
    """What a builtin checker reads."""

    role: str
    slot: str


BUILTINS = {
    "tfp-builtin/json-schema-check:1": Builtin("document", "document_schema"),
    "tfp-builtin/sat-assignment-check:1": Builtin("assignment", "instance"),
}
# A draft waits for the builtins, so their deadline is short.
BUILTIN_LIMITS = Limits(timeout_seconds=10)


class Program(Struct):
    file: str
    content_hash: str
    size_bytes: int


class Implementation(Struct):
    """An Implementation's canonical document."""

    contract_id: str
    stage_key: str
    image_ref: str
    image_digest: str
    custom: bool
    limits: Limits
    program: Program | None


class StageChecker(Struct):
    """An Implementation before its Contract has an id."""

    stage: Stage
    image_ref: str
    # Only a custom image names its digest. The others' are the hosted service's secret, so they hash their names.
    digest: str | None = None
    script: Blob | None = None


def read_checker(
    reader: Reader, folder: str, file: str, path: str, contract: ContractFile, stage: Stage
) -> StageChecker | None:
    name, path = stage.implementation or "", f"{path}/implementation"
    if builtin := BUILTINS.get(name):
        if all(each.role != builtin.role for each in contract.submission_requirements.required_artifacts):
            message = f"{name} reads the role {builtin.role!r}. Add it to submission_requirements.required_artifacts."
            reader.error(file, path, "rule_violation", message)
        if builtin.slot not in selected_keys(contract, stage):
            message = f"{name} reads the slot {builtin.slot!r}. Declare it in reference_inputs, and select it here."
            reader.error(file, path, "rule_violation", message)
        if stage.limits:
            reader.note(file, path, "builtin_limits", "A builtin's limits are fixed, so this stage's are ignored.")
        return StageChecker(msgspec.structs.replace(stage, limits=BUILTIN_LIMITS), name)
    if image := _IMAGE.fullmatch(name):
        return StageChecker(stage, name, image["digest"])
    if not _SCRIPT.fullmatch(name):
        reader.error(file, path, "unsupported_runtime", f"{quoted(name)} cannot be run. {_cure(name)}")
        return None
    relative = name.removeprefix("./")
    script, kind = folder + relative, reader.kind_of(folder, relative)
    if kind is None:
        reader.error(file, path, "not_found", f"There is no {script}. Put the script beside the Contract.")
    data = reader.whole(script, SCRIPT_MAX_BYTES) if reader.expect(script, kind, FILE) else None
    if data is None or reader.text(script, data) is None:
        return None
    if not data.removeprefix(BOM_UTF8).strip():
        reader.error(script, "", "rule_violation", "The script is empty, so it can judge nothing. Write the checker.")
        return None
    if cause := _syntax_error(data):
        reader.error(script, "", "rule_violation", cause)
        return None
    return StageChecker(stage, SCRIPT_RUNTIME, script=reader.files[script])


def implementation_of(checker: StageChecker, contract: Mechanism) -> Mechanism:
    stage, script = checker.stage, checker.script
    relative = (stage.implementation or "").removeprefix("./")
    document = Implementation(
        contract_id=contract.id,
        stage_key=stage.key,
        image_ref=checker.image_ref,
        image_digest=checker.digest or address_of(checker.image_ref.encode()),
        custom=checker.digest is not None,
        limits=stage.limits or Limits(),
        program=Program(relative, script.address, script.size) if script else None,
    )
    blob = blob_of(canonical_json(document))
    plan = msgspec.to_builtins(document) | {"file": contract.source, "content_hash": blob.address}
    del plan["contract_id"], plan["limits"]
    if script is None:
        del plan["program"]
    files = {relative: script} if script else {}
    return Mechanism("verifier_implementation", blob, contract.source, stage.key, plan, files, [contract.id])


@lru_cache(maxsize=16)
def _syntax_error(script: bytes) -> str | None:
    """Compiling a script runs none of it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(script, "checker", "exec", dont_inherit=True)
        return None
    except SyntaxError as error:
        line, cause = error.lineno or 1, error.msg
    except (ValueError, RecursionError, MemoryError):
        line, cause = 1, "it is nested too deeply"
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    return f"line {line}: Python {version} cannot compile this script: {cause}. Correct it."


def _cure(name: str) -> str:
    if name.startswith("tfp-builtin/"):
        return suggestion(name, BUILTINS)
    if name.startswith(".") or name.endswith(".py"):
        return "A script is one Python file such as ./checker.py, named with letters, digits, '_' and '-'."
    if re.fullmatch(r"[a-z0-9_-]+(/[a-z0-9._/-]+)?@sha256:[0-9a-f]{64}", name):
        return "The image names no registry. Put one in front, such as docker.io/ for Docker Hub."
    return "Pin an image as registry/repository@sha256:<64 hex digits>, with no tag: a tag can move."

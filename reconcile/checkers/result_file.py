"""Turn the way that a sandboxed checker ended into its result."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from ...sandbox.limits import FOLDER_MAX_BYTES, OUTPUT_MAX_BYTES, PROCESSES_MAX, SandboxLimits
from ...sandbox.supervision import LOG_TAIL_BYTES, SandboxExit
from ..model.run_result import RunResult, fault, limit_reached, not_run
from ..package.limits import mebibytes
from ..package.strict_json import BadJson, parse_json


class ResultFile(Struct, forbid_unknown_fields=True):
    """/output/result.json"""

    result: Literal["verified", "refuted", "inconclusive"]
    score: float | None = None
    evidence: dict[str, Any] = {}


def result_of(ended: SandboxExit, limits: SandboxLimits) -> RunResult:
    log = ended.log or None
    if ended.passed_limit:
        amounts = {
            "time": f"{limits.seconds:g} s",
            "memory": f"{limits.memory_mb} MB of memory",
            "processes": f"{PROCESSES_MAX} processes and threads",
            "output": f"{mebibytes(OUTPUT_MAX_BYTES)} of output",
            "files": f"{mebibytes(FOLDER_MAX_BYTES)} of files",
        }
        return limit_reached(amounts[ended.passed_limit], log)
    if ended.status is None:
        return not_run("The container engine could not run the image.", log)
    if ended.status:
        # It may have been killed from outside, as when a server is stopped.
        detail = f"{ended.log}\nIt exited with status {ended.status}.".strip()
        return fault("The checker crashed.", detail, certain=False)
    if ended.result_file is None:
        return fault("The checker wrote no /output/result.json.", log)
    try:
        written = msgspec.convert(parse_json(ended.result_file, hashed=False), ResultFile)
    except (BadJson, msgspec.ValidationError) as error:
        cause = error.message if isinstance(error, BadJson) else str(error)
        return fault("The checker's result.json is not a valid result.", cause[:LOG_TAIL_BYTES])
    return RunResult(written.result, written.score, evidence=written.evidence, detail=log)

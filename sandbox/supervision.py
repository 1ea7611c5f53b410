"""Watch a sandbox until it ends or passes a limit, and read what it left behind."""

import os
import stat
import subprocess
import time
from collections.abc import Callable
from threading import Event
from typing import IO, Any, Literal

import msgspec
from msgspec import Struct

from ..reconcile.checkers.run_result import RunResult, fault, limit_reached
from ..reconcile.package.contract_document import Limits
from ..reconcile.package.limits import mebibytes
from ..reconcile.package.strict_json import BadJson, parse_json

PROCESSES_MAX = 64
# For stdout and stderr together, and for result.json.
OUTPUT_MAX_BYTES = 1 << 20
# For each folder that it can write to.
FOLDER_MAX_BYTES = 64 << 20

TOO_MUCH_OUTPUT = f"{mebibytes(OUTPUT_MAX_BYTES)} of output"
TOO_MANY_FILES = f"{mebibytes(FOLDER_MAX_BYTES)} of files"
_LOOK_SECONDS = 0.02
_LOG_TAIL_BYTES = 2000


class ResultFile(Struct, forbid_unknown_fields=True):
    """/output/result.json"""

    result: Literal["verified", "refuted", "inconclusive"]
    score: float | None = None
    evidence: dict[str, Any] = {}


def too_much_memory(limits: Limits) -> str:
    return f"{limits.memory_mb} MB of memory"


def supervise(
    process: subprocess.Popen[bytes], log: IO[bytes], limits: Limits, stop: Event, excess: Callable[[], str | None]
) -> str | None:
    """The limit that it passed, or None if it ended within them all. The caller kills what is left."""
    deadline = time.monotonic() + limits.timeout_seconds
    while True:
        ended = process.poll() is not None
        if os.fstat(log.fileno()).st_size > OUTPUT_MAX_BYTES:
            return TOO_MUCH_OUTPUT
        if (limit := excess()) or ended:
            return limit
        if time.monotonic() > deadline or stop.wait(_LOOK_SECONDS):
            return f"{limits.timeout_seconds:g} s"


def tail_of(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
    return log.read(_LOG_TAIL_BYTES).decode(errors="replace").strip()


def conclude(limit: str | None, status: int, log: str, output_folder: int) -> RunResult:
    if limit:
        return limit_reached(limit, log or None)
    if status:
        # It may have been killed from outside, as when a server is stopped.
        detail = f"{log}\nIt exited with status {status}.".strip()
        return fault("The checker crashed.", detail, certain=False)
    data = _read_result(output_folder)
    if data is None:
        return fault("The checker wrote no /output/result.json.", log or None)
    if len(data) > OUTPUT_MAX_BYTES:
        return limit_reached(TOO_MUCH_OUTPUT)
    try:
        written = msgspec.convert(parse_json(data, hashed=False), ResultFile)
    except (BadJson, msgspec.ValidationError) as error:
        cause = error.message if isinstance(error, BadJson) else str(error)
        return fault("The checker's result.json is not a valid result.", cause[:_LOG_TAIL_BYTES])
    return RunResult(written.result, written.score, evidence=written.evidence, detail=log or None)


def _read_result(folder: int) -> bytes | None:
    # The checker chose what this is: a symlink would be followed out here, and a pipe waited on.
    try:
        descriptor = os.open("result.json", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    except OSError:
        return None
    try:
        return os.read(descriptor, OUTPUT_MAX_BYTES + 1) if stat.S_ISREG(os.fstat(descriptor).st_mode) else None
    finally:
        os.close(descriptor)

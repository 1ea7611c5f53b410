"""Ask a process to run builtins, since a thread that is stuck in a pattern cannot be stopped."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

import msgspec

from ...model.run_result import RunResult, fault, limit_reached
from ...package.implementations import BUILTIN_LIMITS, BUILTINS
from ...package.limits import mebibytes
from ..inputs import Copies, Run
from .messages import INPUT_MAX_BYTES, Check, Content, Match

_decode = msgspec.json.Decoder(RunResult).decode


class BuiltinProcess:
    """Started on first use, and again after a run that ended it. Use one in each thread."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def check(self, run: Run, copies: Copies) -> RunResult:
        implementation = run.checker.implementation
        reads = BUILTINS[implementation.image_ref]
        reference, artifact = run.reference.get(reads.slot), run.artifacts.get(reads.role)
        if reference is None or artifact is None:
            return fault(f"The builtin needs a file for the slot {reads.slot!r}, and one for the role {reads.role!r}.")
        if max(reference.blob.size, artifact.blob.size) > INPUT_MAX_BYTES:
            return limit_reached(f"{mebibytes(INPUT_MAX_BYTES)} for an input")
        contents = [
            Content(each.blob.data) if each.is_at_hand else Content(path=copies.path(each.blob))
            for each in (reference, artifact)
        ]
        return self._ask(Check(implementation.limits.timeout_seconds, implementation.image_ref, *contents))

    def match(self, schema: dict[str, Any], evidence: Any) -> RunResult:
        return self._ask(Match(BUILTIN_LIMITS.timeout_seconds, msgspec.json.encode(schema).decode(), evidence))

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()

    def _ask(self, request: Check | Match) -> RunResult:
        process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        started = time.monotonic()
        with suppress(BrokenPipeError):
            process.stdin.write(msgspec.json.encode(request) + b"\n")
            process.stdin.flush()
        if (answer := process.stdout.readline()).endswith(b"\n"):
            return _decode(answer)
        status = process.wait()
        self.close()
        if time.monotonic() - started >= request.seconds:
            return limit_reached(f"{request.seconds:g} s")
        # The pattern engine aborts when it cannot allocate.
        if status == -signal.SIGABRT:
            return limit_reached(f"{BUILTIN_LIMITS.memory_mb} MB of memory")
        return fault(f"The builtin's process ended with status {status}.", certain=False)


def _start() -> subprocess.Popen[bytes]:
    # -P, or a json.py in the author's folder would be imported. The seed fixes the order of a set's errors.
    command = [sys.executable, "-P", "-m", f"{__package__}.worker"]
    environment = os.environ | {"PYTHONHASHSEED": "0"}
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
    )

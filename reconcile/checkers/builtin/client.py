"""Ask a process to run builtins, since a thread that is stuck in a pattern cannot be stopped."""

import atexit
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import msgspec

from ...model.run_result import RunResult, fault, limit_reached
from ...package.implementations import BUILTIN_LIMITS, BUILTINS
from ...package.limits import mebibytes
from ..inputs import Copies, Run
from .messages import INPUT_MAX_BYTES, Check, Content, Match

_decode = msgspec.json.Decoder(RunResult).decode
_IDLE_MAX = 4
# A process that has read more than this in one request may still hold memory, which a later answer would lack.
_SMALL_BYTES = 256 << 10


class BuiltinProcess:
    """Started on first use, and again after a run that ended it. Use one in each thread."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._read_much = False

    @property
    def is_reusable(self) -> bool:
        return self._process is not None and self._process.poll() is None and not self._read_much

    def check(self, run: Run, copies: Copies) -> RunResult:
        implementation = run.checker.implementation
        reads = BUILTINS[implementation.image_ref]
        reference, artifact = run.reference.get(reads.slot), run.artifacts.get(reads.role)
        if reference is None or artifact is None:
            return fault(f"The builtin needs a file for the slot {reads.slot!r}, and one for the role {reads.role!r}.")
        if max(reference.blob.size, artifact.blob.size) > INPUT_MAX_BYTES:
            return limit_reached(f"{mebibytes(INPUT_MAX_BYTES)} for an input")
        self._read_much |= reference.blob.size + artifact.blob.size > _SMALL_BYTES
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
        line = msgspec.json.encode(request) + b"\n"
        self._read_much |= len(line) > _SMALL_BYTES
        assert process.stdin and process.stdout
        started = time.monotonic()
        with suppress(BrokenPipeError):
            process.stdin.write(line)
            process.stdin.flush()
        if (answer := process.stdout.readline()).endswith(b"\n"):
            result = _decode(answer)
            if not result.finished:
                self.close()
            return result
        status = process.wait()
        self.close()
        if time.monotonic() - started >= request.seconds:
            return limit_reached(f"{request.seconds:g} s")
        # The pattern engine aborts when it cannot allocate.
        if status == -signal.SIGABRT:
            return limit_reached(f"{BUILTIN_LIMITS.memory_mb} MB of memory")
        return fault(f"The builtin's process ended with status {status}.", certain=False)


_idle: list[BuiltinProcess] = []


@contextmanager
def shared_process() -> Iterator[BuiltinProcess]:
    """One that an earlier call left running, if there is one. Starting a process takes far longer than a usual run."""
    try:
        process = _idle.pop()
    except IndexError:
        process = BuiltinProcess()
    if not process.is_reusable:
        process.close()
    try:
        yield process
    except BaseException:
        # It may have yet to answer, and the next caller would take that answer for its own.
        process.close()
        raise
    if process.is_reusable and len(_idle) < _IDLE_MAX:
        _idle.append(process)
    else:
        process.close()


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


if hasattr(os, "register_at_fork"):
    # Two programs must never share one process's pipes.
    os.register_at_fork(after_in_child=_idle.clear)


def _start() -> subprocess.Popen[bytes]:
    # -P, or a json.py in the author's folder would be imported. The seed fixes the order of a set's errors.
    command = [sys.executable, "-P", "-m", f"{__package__}.worker", str(BUILTIN_LIMITS.memory_mb)]
    environment = os.environ | {"PYTHONHASHSEED": "0"}
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
    )
